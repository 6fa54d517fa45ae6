! The support code of translated programs. A program gets only the sections that it uses.
! A section calls only those below it.

!!!! py_wrap
! The position of a Python index, which counts from the end if it is negative.
pure integer(int64) function py_wrap(i, length)
    integer(int64), intent(in) :: i
    integer, intent(in) :: length
    py_wrap = merge(i + length, i, i < 0) + 1
end function py_wrap

!!!! py_clip
! How many items come before a bound of a Python slice.
pure integer(int64) function py_clip(bound, length)
    integer(int64), intent(in) :: bound
    integer, intent(in) :: length
    py_clip = min(max(merge(bound + length, bound, bound < 0), 0_int64), int(length, int64))
end function py_clip

!!!! py_clip_back
! The position of a bound of a Python slice that runs backward.
pure integer(int64) function py_clip_back(bound, length)
    integer(int64), intent(in) :: bound
    integer, intent(in) :: length
    py_clip_back = min(max(merge(bound + length, bound, bound < 0) + 1, 0_int64), int(length, int64))
end function py_clip_back

!!!! py_conform
! Fortran does not check that arrays fit each other, and cannot stretch an axis of length 1 as NumPy does.
subroutine py_conform(lengths)
    integer(int64), intent(in) :: lengths(:)
    if (any(max(lengths, 0_int64) /= max(lengths(1), 0_int64))) then
        error stop 'ValueError: the shapes differ (to broadcast, index with None)'
    end if
end subroutine py_conform

!!!! py_compare
! Compares like Python, to which trailing blanks matter: below 0, 0 or above 0.
pure integer(int64) function py_compare(a, b)
    character(*), intent(in) :: a, b
    integer :: shared
    shared = min(len(a), len(b))
    if (a(:shared) == b(:shared)) then
        py_compare = len(a) - len(b)
    else
        py_compare = merge(-1, 1, a(:shared) < b(:shared))
    end if
end function py_compare

!!!! py_clock
real(real64) function py_clock()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    py_clock = real(ticks, real64) / real(rate, real64)
end function py_clock

!!!! py_exit
! Ends the program. A `stop` would take only a constant, and would print it.
subroutine py_exit(status)
    use, intrinsic :: iso_c_binding, only: c_int
    integer(int64), intent(in) :: status
    interface
        subroutine c_exit(status) bind(c, name='exit')
            import :: c_int
            integer(c_int), value :: status
        end subroutine c_exit
    end interface
    call c_exit(int(status, c_int))
end subroutine py_exit

!!!! py_parse_int
integer(int64) function py_parse_int(text)
    character(*), intent(in) :: text
    read (text, *) py_parse_int
end function py_parse_int

!!!! py_parse_float
real(real64) function py_parse_float(text)
    character(*), intent(in) :: text
    read (text, *) py_parse_float
end function py_parse_float

!!!! py_format
! A number in Python's style 'f', 'e' or 'g'.
recursive function py_format(x, style, places) result(text)
    real(real64), intent(in) :: x
    character, intent(in) :: style
    integer(int64), intent(in) :: places
    character(:), allocatable :: text
    character(places + 320) :: buffer
    integer :: mark, last, power
    if (ieee_is_nan(x)) then
        text = 'nan'
    else if (.not. ieee_is_finite(x)) then
        text = trim(merge('inf ', '-inf', x > 0))
    else if (style == 'g') then
        text = py_format(x, 'e', max(places - 1, 0_int64))
        read (text(index(text, 'e') + 1:), *) power
        if (power >= -4 .and. power < max(places, 1_int64)) text = py_format(x, 'f', max(places, 1_int64) - 1 - power)
        mark = index(text // 'e', 'e')
        last = mark - 1
        if (index(text, '.') > 0) last = verify(text(:last), '0', back=.true.)
        if (text(last:last) == '.') last = last - 1
        buffer = text(:last) // text(mark:)
        text = trim(buffer)
    else if (style == 'f') then
        write (buffer, '(f' // py_str(len(buffer, int64)) // '.' // py_str(places) // ')') x
        text = trim(adjustl(buffer(:len(buffer) - merge(1, 0, places == 0))))
    else
        write (buffer, '(es' // py_str(len(buffer, int64)) // '.' // py_str(places) // 'e3)') x
        mark = index(buffer, 'E')
        text = trim(adjustl(buffer(:mark - merge(2, 1, places == 0)))) // 'e' // buffer(mark + 1:mark + 1) &
            // buffer(mark + merge(3, 2, buffer(mark + 2:mark + 2) == '0'):)
    end if
end function py_format

!!!! py_str
function py_str(n) result(text)
    integer(int64), intent(in) :: n
    character(:), allocatable :: text
    character(20) :: buffer
    write (buffer, '(i0)') n
    text = trim(buffer)
end function py_str
