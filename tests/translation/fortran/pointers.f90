! Linked structures: every pointer is to one object of a derived type.
module links
    implicit none
    type :: queue
        type(node), pointer :: first => null(), last => null()
    end type queue
    type :: node
        integer :: key = 0
        real(8) :: weights(2) = 0
        type(node), pointer :: next => null()
    end type node
    type :: tree
        integer :: key
        type(tree), pointer :: left => null(), right => null()
    end type tree
    ! No field of it is ever set.
    type :: span
        integer :: low, high
    end type span
contains
    subroutine push(q, key)
        type(queue), intent(inout) :: q
        integer, intent(in) :: key
        type(node), pointer :: fresh
        allocate (fresh)
        fresh%key = key
        if (associated(q%last)) then
            q%last%next => fresh
        else
            q%first => fresh
        end if
        q%last => fresh
    end subroutine push

    subroutine double(n)
        integer, intent(inout) :: n
        n = 2 * n
    end subroutine double

    ! `intent(in)` does not protect what the queue points at.
    subroutine double_first(q)
        type(queue), intent(in) :: q
        call double(q%first%key)
    end subroutine double_first

    function find(q, key) result(at)
        type(queue), intent(in) :: q
        integer, intent(in) :: key
        type(node), pointer :: at
        at => q%first
        do while (associated(at))
            if (at%key == key) return
            at => at%next
        end do
    end function find

    recursive subroutine insert(root, key)
        type(tree), pointer, intent(inout) :: root
        integer, intent(in) :: key
        if (.not. associated(root)) then
            allocate (root, source=tree(key))
        else if (key < root%key) then
            call insert(root%left, key)
        else
            call insert(root%right, key)
        end if
    end subroutine insert

    recursive subroutine show(root)
        type(tree), pointer, intent(in) :: root
        if (.not. associated(root)) return
        call show(root%left)
        print *, root%key
        call show(root%right)
    end subroutine show
end module links

program pointers
    use links
    implicit none
    type(queue) :: q, same
    type(node), target :: pool(3), lone
    type(node) :: kept
    type(node), pointer :: p, r
    type(tree), pointer :: root => null()
    type(span) :: spans(2), older(2)
    integer :: i

    do i = 1, 4
        call push(q, 10 * i)
    end do
    same = q
    call double_first(same)
    print *, q%first%key, associated(q%last, same%last), associated(q%first, q%last)

    kept = find(q, 30)
    p => find(q, 30)
    p%key = 33
    p%weights(1) = 1.5d0
    kept%next%key = 44
    print *, kept%key, kept%weights(1), q%last%key, associated(find(q, 7))

    p => pool(2)
    r => lone
    pool(2) = kept
    r = p
    lone%weights(2) = 2.5d0
    print *, p%key, lone%key, p%weights(2), r%weights(2), associated(p, pool(2)), associated(p, pool(1))

    associate (weights => p%weights)
        p => r
        weights(1) = 7
    end associate
    print *, pool(2)%weights(1), p%weights(1)

    nullify (p, r)
    print *, associated(p), associated(p, r)
    allocate (p, source=node(5, 1.0d0, q%last))
    p%next%key = 45
    deallocate (p)
    print *, q%last%key, associated(p)

    do i = 1, 6
        call insert(root, mod(5 * i, 7))
    end do
    call show(root)

    spans = span(1, 2)
    older = spans
    spans(2) = span(3, 4)
    print *, older(2)%high, spans(2)%high
end program pointers
