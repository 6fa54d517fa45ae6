! Each loop's remark says why it is, or is not, given a directive.
program modern
    implicit none
    integer :: a(50, 4), i, j, total, last

    a = 1
    total = 0
    do i = 1, 50  ! has a block
        block
            integer :: twice
            twice = 2 * i
            total = total + twice
        end block
    end do
    do j = 2, 4  ! is a recurrence
        do i = 1, 50  ! is inside a recurrence
            a(i, j) = a(i, j - 1) + i
        end do
    end do
    associate (other => total)
        do i = 1, 50  ! sums under another name
            other = other + a(i, 4)
        end do
    end associate
    do concurrent (j = 1:4)
        do i = 1, 50  ! is inside do concurrent
            a(i, j) = a(i, j) + j
        end do
    end do
    do i = 1, 50  ! leaves a value behind
        last = a(i, 3)
    end do
    do i = 1, 49  ! leaves its variable behind
        a(i, 2) = 0
    end do
    a(i, 2) = 7
    last = last + 1; do i = 1, 50  ! shares a line
        a(i, 1) = last
    end do
    print *, total, sum(a), squares(9)
contains
    pure integer function squares(n)
        integer, intent(in) :: n
        integer :: k
        squares = 0
        do k = 1, n  ! is in a pure function
            squares = squares + k * k
        end do
    end function
end program
