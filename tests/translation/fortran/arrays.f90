! Sections, bounds, array expressions and allocation.
program arrays
  implicit none
  integer, parameter :: n = 4, primes(4) = [2, 3, 5, 7]
  double precision :: a(n, 3), b(0:n), cube(2, 2, 2)
  double precision, allocatable :: c(:), d(:, :), e(:), g(:)
  integer :: i, j, m, order(n)
  character(len=4) :: names(2)

  a = reshape([(dble(i), i = 1, 12)], shape(a))
  b = [(i**2, i = 0, n)]
  b(1:) = b(:n - 1)
  m = -1
  print *, b, b(n:0:-2), size(b(1:m)), sum(a(1:m, 1)), lbound(b), ubound(b, 1), a(2, :), a(::2, 3)
  order = [3, 1, 4, 2]
  print *, primes(order), maxloc(a), minloc(b, 1), maxloc(b, b < 4), sum(a, dim=1), maxval(a, 2), count(a > 5)
  print *, matmul(transpose(a), a), dot_product(a(:, 1), b(1:)), any(order > 3), pack(a, a > 9), cshift(order, 1)
  where (a > 9)
    a = -a
  elsewhere (a > 6)
    a = 0
  elsewhere
    a = a / 2
  end where
  i = 7
  forall (i = 1:3) a(i, i) = a(i, i) + 100
  do concurrent (i = 1:2, j = 1:2)
    cube(i, j, :) = [i, j] * 1.5
  end do
  print *, a, cube, i
  allocate (c(-1:1), e(m - 1:2), source=1d0)
  c(-1) = 5
  e(-2) = 7
  d = a(1:2, 2:3)
  d(1, 1) = 42
  print *, c, e, lbound(e), a(1, 2), d, allocated(g)
  call grow(g, 3)
  call negate(a(2:3, 1:2), 4)
  call corner(cube(2, 1, 1))
  deallocate (c)
  names = ['ab  ', 'cdef']
  names(1) = 'uvwxyz'
  print *, g, a, cube, allocated(c), halved(g), ramp(3), names, spread([1, 2], 1, 2)
contains
  subroutine grow(v, length)
    double precision, allocatable, intent(out) :: v(:)
    integer, intent(in) :: length
    allocate (v(length))
    v = 2
  end subroutine

  subroutine negate(v, length)
    integer :: length
    double precision :: v(length)
    v = -v
  end subroutine

  subroutine corner(v)
    double precision :: v(2, 1, 2)
    v = 0
  end subroutine

  elemental double precision function halved(x)
    double precision, intent(in) :: x
    halved = x / 2
  end function

  function ramp(length)
    integer, intent(in) :: length
    integer :: ramp(length), k
    ramp = [(k, -k, k = 1, length / 2), 9]
  end function
end program
