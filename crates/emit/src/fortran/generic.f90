! Helpers that are printed once for each type. $N is the name, $T the type, $K its kind, and $I the
! declaration of an item of a list.

!!!! py_equal
! Exact equality, of which the compiler would warn.
elemental logical function $N(a, b)
    $T, intent(in) :: a, b
    $N = a <= b .and. a >= b
end function $N

!!!! py_same
! Exact equality, of which the compiler would warn.
elemental logical function $N(a, b)
    $T, intent(in) :: a, b
    $N = all([a%re, a%im] <= [b%re, b%im] .and. [a%re, a%im] >= [b%re, b%im])
end function $N

!!!! py_floor_div
! The quotient, rounded down.
elemental function $N(a, b) result(quotient)
    $T, intent(in) :: a, b
    $T :: quotient
    quotient = (a - modulo(a, b)) / b
end function $N

!!!! py_quotient
! The quotient, rounded down.
elemental function $N(a, b) result(quotient)
    $T, intent(in) :: a, b
    $T :: quotient
    quotient = anint((a - modulo(a, b)) / b)
end function $N

!!!! py_power
impure elemental function $N(base, exponent) result(power)
    $T, intent(in) :: base, exponent
    $T :: power
    if (exponent < 0) error stop 'an integer to a negative power'
    power = base**exponent
end function $N

!!!! py_floor
elemental function $N(x) result(whole)
    $T, intent(in) :: x
    $T :: whole
    whole = aint(x)
    if (whole > x) whole = whole - 1
end function $N

!!!! py_rint
! The nearest whole number, and the even one in a tie.
elemental function $N(x) result(whole)
    $T, intent(in) :: x
    $T :: whole
    whole = anint(x)
    if (abs(whole - x) >= 0.5_$K) whole = 2 * anint(x / 2)
end function $N

!!!! py_minimum
! The smaller number, or NaN if either is.
elemental function $N(a, b) result(smaller)
    $T, intent(in) :: a, b
    $T :: smaller
    smaller = merge(a, b, a < b .or. ieee_is_nan(a))
end function $N

!!!! py_maximum
! The larger number, or NaN if either is.
elemental function $N(a, b) result(larger)
    $T, intent(in) :: a, b
    $T :: larger
    larger = merge(a, b, a > b .or. ieee_is_nan(a))
end function $N

!!!! py_repr
! The shortest text that gives the number back, as Python prints it.
function $N(x) result(text)
    $T, intent(in) :: x
    character(:), allocatable :: text
    $T :: again
    integer(int64) :: places, power
    do places = 0, 16
        text = py_format(real(x, real64), 'e', places)
        if (.not. ieee_is_finite(x)) return
        read (text, *) again
        if (again <= x .and. again >= x) exit
    end do
    read (text(index(text, 'e') + 1:), *) power
    if (power >= -4 .and. power < merge(16, 6, precision(x) > 6)) then
        text = py_format(real(x, real64), 'f', max(places - power, 1_int64))
    end if
end function $N

!!!! py_append
subroutine $N(list, item)
    $T, allocatable, intent(inout) :: list(:)
    $I
    $T, allocatable :: longer(:)
    allocate (longer(size(list) + 1))
    longer(:size(list)) = list
    longer(size(longer)) = item
    call move_alloc(longer, list)
end subroutine $N

!!!! py_append_boxed
subroutine $N(list, item)
    $T, allocatable, intent(inout) :: list(:)
    $I
    $T, allocatable :: longer(:)
    integer :: i
    allocate (longer(size(list) + 1))
    allocate (longer(size(longer))%items, source=item)
    do i = 1, size(list)
        call move_alloc(list(i)%items, longer(i)%items)
    end do
    call move_alloc(longer, list)
end subroutine $N

!!!! py_drop_last
subroutine $N(list)
    $T, allocatable, intent(inout) :: list(:)
    $T, allocatable :: shorter(:)
    if (size(list) == 0) error stop 'IndexError: pop from empty list'
    allocate (shorter(size(list) - 1))
    shorter(:) = list(:size(shorter))
    call move_alloc(shorter, list)
end subroutine $N

!!!! py_drop_last_boxed
subroutine $N(list)
    $T, allocatable, intent(inout) :: list(:)
    $T, allocatable :: shorter(:)
    integer :: i
    if (size(list) == 0) error stop 'IndexError: pop from empty list'
    allocate (shorter(size(list) - 1))
    do i = 1, size(shorter)
        call move_alloc(list(i)%items, shorter(i)%items)
    end do
    call move_alloc(shorter, list)
end subroutine $N

!!!! py_arguments_boxed
! The command line, from the program's name on.
function $N() result(arguments)
    $T, allocatable :: arguments(:)
    integer :: i, length
    allocate (arguments(command_argument_count() + 1))
    do i = 1, size(arguments)
        call get_command_argument(i - 1, length=length)
        allocate (character(length) :: arguments(i)%items)
        call get_command_argument(i - 1, arguments(i)%items)
    end do
end function $N
