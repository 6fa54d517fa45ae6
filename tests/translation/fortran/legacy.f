*     Storage and calls as Fortran 77 has them.
      program legacy
      implicit double precision (a-h, o-z)
      parameter (lda = 4, half = 0.5d0)
      dimension a(lda, 3), w(12), v(-2:2)
      character*8 word
      common /state/ total, ncalls
      external square, bump
      cube(x) = x * x * x * half
      do 10 i = 1, 12
         w(i) = cube(dble(i))
   10 continue
      call fill(w(2), 3, 2, 3)
      call fill(a, lda, lda, 3)
      call scale(3, a(2, 1), lda, 10d0)
      call fill(a(3, 2), lda, 2, 2)
      call scale(12, a, 1, half)
      s = 3
      call scale(1, s, 1, 2d0)
      print *, w, a, s
      call swap(a(1, 1), w(1))
      call swap(s, w(12))
      call bounds(v, -2, 2)
      print *, a(1, 1), w(1), s, v
      iseed = 7
      print *, next(iseed), iseed * 0
      if (iseed .lt. 0) then
         print *, 'never'
      else if (next(iseed) .gt. 0) then
         print *, iseed, quad(square, 0d0, 1d0)
      end if
      do while (next(iseed) .gt. 20)
      end do
      call twice(bump, iseed)
      print *, iseed, total, ncalls
      word = 'abc'
      word(5:6) = 'xyz'
      call upper(word)
      print *, '[', word, ']', word .eq. 'Abc xy', index(word, 'x'),
     &   word(2:len_trim(word) - 9), lgt(word, 'Ab')
      end

      subroutine fill(a, lda, m, n)
      double precision a(lda, *)
      do 10 j = 1, n
         do 10 i = 1, m
   10       a(i, j) = 10 * i + j
      end

      subroutine scale(n, x, incx, factor)
      double precision x(*), factor
      do 10 i = 1, 1 + (n - 1) * incx, incx
   10 x(i) = factor * x(i)
      end

      subroutine swap(x, y)
      real*8 x, y, t
      t = x
      x = y
      y = t
      end

      subroutine bounds(v, lo, hi)
      integer hi
      real*8 v(lo:hi)
      v = 1
      lo2 = lo
      v(lo) = size(v)
      v(0) = lo2
      end

      function next(iseed)
      double precision sum
      logical first
      common /state/ sum, n
      save first, kept
      data first /.true./
      if (first) kept = 0
      first = .false.
      kept = kept + 1
      iseed = mod(iseed * 17 + kept, 101)
      n = n + 1
      sum = sum + iseed
      next = iseed
      end

      double precision function quad(f, a, b)
      implicit real*8 (a-h)
      quad = (f(a) + 4 * f((a + b) / 2) + f(b)) * (b - a) / 6
      end

      real*8 function square(x)
      real*8 x
      square = x ** 2
      end

      subroutine twice(step, n)
      call step(n)
      call step(n)
      end

      subroutine bump(n)
      n = n + 1000
      end

      subroutine upper(c)
      character c
      c = char(ichar(c) - 32)
      end

      block data
      double precision total
      common /state/ total, ncalls
      data total, ncalls /0.25d0, 100/
      end
