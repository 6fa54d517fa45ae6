! Modules, derived types, and the constructs of Fortran 2008.
module geometry
  implicit none
  private
  public :: dp, point, track, operator(+), norm, append, created
  integer, parameter :: dp = kind(1.0d0)
  integer :: created = 0  ! how many points were appended

  type :: point
    real(dp) :: x = 0, y = 0
  contains
    procedure :: shift
  end type

  type track
    character(len=6) :: name = 'none'
    type(point), allocatable :: points(:)
    integer :: tags(0:1) = 0
  end type

  interface operator(+)
    module procedure add
  end interface
  interface norm
    module procedure norm_point, norm_array
  end interface
contains
  pure type(point) function add(a, b)
    type(point), intent(in) :: a, b
    add = point(a%x + b%x, a%y + b%y)
  end function

  subroutine shift(self, by)
    class(point), intent(inout) :: self
    real(dp), intent(in), optional :: by
    if (present(by)) then
      self%x = self%x + by
    else
      call reset(self)
    end if
  end subroutine

  subroutine reset(p)
    type(point), intent(out) :: p
    p = point(y=-1, x=-2)
  end subroutine

  real(dp) function norm_point(p)
    type(point), intent(in) :: p
    norm_point = hypot(p%x, p%y)
  end function

  function norm_array(v) result(length)
    real(dp), intent(in) :: v(:)
    real(dp) :: length
    length = sqrt(sum(v**2))
  end function

  subroutine append(t, p)
    type(track), intent(inout) :: t
    type(point), intent(in) :: p
    if (.not. allocated(t%points)) allocate (t%points(0))
    t%points = [t%points, p]
    created = created + 1
  end subroutine
end module

program modern
  use geometry, length => norm
  implicit none
  type(point) :: p, q
  type(track) :: t, u
  integer :: i, j, low, high, lambda
  integer, external :: accumulate
  character(len=:), allocatable :: text

  p = point(3, 4)
  q = p
  call q%shift(by=1.0_dp)
  call append(t, p)
  call append(t, p + q)
  call p%shift()
  u = t
  u%points(1)%x = 9
  u%tags(0) = 5
  print *, p, q, t%points%x, u%points(1), t%tags, u%tags, t%name, created, length(q), length([3d0, 4d0])

  lambda = 0
  outer: do i = 1, 5
    do j = 1, 5
      if (j > i) cycle outer
      if (i * j == 12) exit outer
      select case (i * j)
      case (:2, 9)
        lambda = lambda + 1
      case default
        cycle
      case (4:6)
        lambda = lambda + 100
      end select
    end do
  end do outer
  call extremes([4, -1, 8], low, high)
  print *, i, j, lambda, low, high, factorial(10), counter(), counter(), accumulate(4)
  text = 'ab'
  text = text // repeat('c', 3)
  block
    integer :: i
    i = len(text)
    associate (x => u%points(i - 3)%x, twice => 2 * i)
      i = 0
      x = twice
    end associate
  end block
  print *, text, i, u%points(2)%x
contains
  subroutine extremes(values, low, high)
    integer, intent(in) :: values(:)
    integer, intent(out) :: low, high
    low = minval(values); high = maxval(values) + lambda
  end subroutine

  recursive integer function factorial(n) result(f)
    integer, value :: n
    f = 1
    n = n - 1
    if (n > 0) f = (n + 1) * factorial(n)
  end function

  integer function counter()
    integer :: calls = 0
    calls = calls + 1
    counter = calls
  end function
end program

integer function accumulate(n)
  total = 0
  do k = 1, n
    call add()
  end do
  accumulate = total + k
contains
  subroutine add()
    total = total + k
  end subroutine
end function
