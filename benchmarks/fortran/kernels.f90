! The work that the benchmark times. Each subroutine returns a checksum.
subroutine time_dgemm(checksum)
  implicit none
  integer, parameter :: n = 500
  double precision, intent(out) :: checksum
  double precision, allocatable :: a(:, :), b(:, :), c(:, :)
  integer :: lap
  allocate (a(n, n), b(n, n), c(n, n))
  call fill(n, a)
  call fill(n, b)
  do lap = 1, 5
    call dgemm('N', 'N', n, n, n, 1d0, a, n, b, n, 0d0, c, n)
  end do
  checksum = c(n, n)
end

subroutine time_dtrsm(checksum)
  implicit none
  integer, parameter :: n = 500
  double precision, intent(out) :: checksum
  double precision, allocatable :: a(:, :), b(:, :)
  integer :: lap
  allocate (a(n, n), b(n, n))
  call fill(n, a)
  call fill(n, b)
  do lap = 1, 10
    call dtrsm('L', 'U', 'N', 'N', n, n, 2d0, a, n, b, n)
  end do
  checksum = b(1, n)
end

subroutine time_lmdif(checksum)
  implicit none
  integer, parameter :: m = 600, n = 200, lwa = m * n + 5 * n + m
  double precision, intent(out) :: checksum
  double precision, allocatable :: wa(:)
  double precision :: x(n), fvec(m)
  integer :: lap, info, iwa(n)
  external :: residuals
  allocate (wa(lwa))
  do lap = 1, 3
    x = 1
    call lmdif1(residuals, m, n, x, fvec, 1d-10, info, iwa, wa, lwa)
  end do
  checksum = x(n)
end

! A matrix with a heavy diagonal.
subroutine fill(n, a)
  implicit none
  integer :: n, i, j
  double precision :: a(n, n)
  do j = 1, n
    do i = 1, n
      a(i, j) = 1d0 / (i + 2 * j)
    end do
    a(j, j) = 2
  end do
end

subroutine residuals(m, n, x, fvec, iflag)
  implicit none
  integer :: m, n, iflag, i, j, k
  double precision :: x(n), fvec(m)
  do i = 1, m
    j = mod(i, n) + 1
    k = mod(7 * i, n) + 1
    fvec(i) = x(j) * (3 - 2 * x(j)) - x(k) * x(j) + 1d0 / i + 2
  end do
end
