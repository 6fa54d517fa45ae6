! Formats, internal files and units.
program records
  implicit none
  double precision :: x(6) = [0d0, -0.5d0, 1234.5678d0, 9.9996d-5, -1d120, 0.99999d0], y(2)
  character(len=20) :: line
  character(len=5) :: word
  integer :: i, k, unit, status
  logical :: flag
  real :: s

  do i = 1, size(x)
    write (*, '(f10.3, f5.3, 1x, f0.2, e12.4, es12.3, d12.4, g12.4, es13.3e3, 1p, e12.4)') &
      x(i), x(i), min(abs(x(i)), 1d6), (x(i), k = 1, 6)
    print *, x(i), real(max(x(i), -1d30))
  end do
  print 10, 'values:', [(i * 37, i = 1, 7)]
10 format (a, /, (3(i4, :, ',')))
  write (*, '(i3, i5.3, i0, 1x, l2, a3, a8, t40, "end ""x""", sp, i4, z4)') 1234, -7, 42, .true., 'abcdef', 'ab', 5, 255
  write (*, '(*(g0, :, " "))') 1, 'two', 3.5d0, 0.25, .false.
  write (*, '(a)', advance='no') 'no newline, &
    &continued'
  print *
  write (line, '(i4, f8.2)') 12, 3.14159
  read (line, *) k, s
  print *, line, k, s
  read (line, '(i3, 1x, f8.1)') k, y(1)
  print *, k, y(1)
  read (line, *, iostat=status) flag
  print *, status > 0

  open (newunit=unit, status='scratch')
  write (unit, *) '"a b" 2*1.5d0'
  write (unit, *) 't'
  write (unit, '(i2)') 1, 2, 3
  rewind (unit)
  read (unit, *) word, y, flag
  print *, word, y, flag
  do
    read (unit, *, end=20) k
    print '(i0)', k
  end do
20 close (unit)
end program
