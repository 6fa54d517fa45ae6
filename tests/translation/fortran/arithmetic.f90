! Where Python's arithmetic is not Fortran's.
program arithmetic
  use, intrinsic :: iso_fortran_env, only: int64, dp => real64
  implicit none
  integer :: i, j, k(4) = [7, -7, 2000000000, -1]
  integer(int64) :: big, state
  real :: s, t
  real(dp) :: d
  complex(dp) :: z
  complex :: c
  real, parameter :: pi = 3.14159265
  integer, parameter :: wp = selected_real_kind(12, 100)

  do i = -7, 7, 7
    do j = -2, 3, 5
      print *, i / j, mod(i, j), modulo(i, j), sign(j, i), dim(i, j), j**2, j**(-1), -i / 2, mod(i, j) == 0
    end do
  end do
  print *, k / 2, mod(k, 3), abs(k)
  big = 3_int64
  print *, big * k(3), huge(1), huge(big), kind(1.0_wp)
  d = 0.1
  s = 0.1d0
  t = 1. / 3.
  print *, d, s, t, s * d, s * 3, 1 / 3 * d, 2 * pi * d, dble(pi), real(d), sqrt(s), -2.0**2, 2**3**2
  do i = 1, 1000
    s = s + 0.1
  end do
  print *, s, s == 100.1, d == 0.1, d == 0.1d0, max(s, 2.0), epsilon(s), tiny(d)
  print *, nint(2.5), nint(-2.5d0), nint(0.49999999999999994d0), int(-2.7), floor(-2.7), ceiling(-2.7)
  print *, aint(-2.7d0), anint(-2.5d0), mod(-7.5d0, 2d0), modulo(-7.5d0, 2d0), sign(2d0, -0d0)
  i = 3.9
  i = i * 1.5
  z = (1.5d0, -2)
  c = cmplx(1, 0.1)
  print *, i, z * z + 1, abs(z), conjg(z), aimag(z), real(z), c, sqrt(z), cmplx(d, d, dp)
  state = 88172645463325252_int64
  do i = 1, 3
    state = ieor(state, ishft(state, 13))
    state = ieor(state, ishft(state, -7))
    print *, state, btest(state, 3), iand(state, 255_int64), ibits(state, 4, 8), not(i), ibset(i, 31)
  end do
  print *, i > 2 .and. .not. j > 9 .or. .false., (i > 2) .eqv. (j > 2), merge(1, 2, i > j)
end program
