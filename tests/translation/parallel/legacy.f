C     Each loop's remark says why it is, or is not, given a directive.
      PROGRAM OLD                                                       OLD00010
      INCLUDE 'sizes.inc'
      DIMENSION A(N, 3), B(3)
      DO 10 J = 1, 3 ! fills
      DO 10 I = 1, N
      T = I
   10 A(I, J) = T + ! a remark on a continued line
*     and a comment after it
     1          J
      S = 0
      TOP = 0
      DO 20 I = 1, N ! sums
         FIRSTOFTWOLONGNAMES = A(I, 1)
         SECONDOFTWOLONGNAMES = A(I, 2)
         S = S + FIRSTOFTWOLONGNAMES
	 TOP = MAX(TOP, SECONDOFTWOLONGNAMES)
   20 CONTINUE
      DO 30 J = 1, 3 ! passes columns
   30 B(J) = ENDS(A(1, J))
      LAPS = 0
   40 DO 50 I = 1, N ! is jumped to
   50 CARRY(I) = I + LAPS
      LAPS = LAPS + 1
      IF (LAPS .LT. 2) GO TO 40
      DO 60 I = 2, N ! its callee reads what it writes
   60 CARRY(I) = BEFORE(I)
      DO 65 I = 1, N ! sets a variable in common
         LAST = I
   65 A(I, 3) = LAST
c$omp parallel do
c$omp+ private(I)
      DO 70 I = 1, N ! its own
   70 A(I, 1) = 0
      PRINT *, S, TOP, B, CARRY(N), 'a string that
     $goes on'
      END

      FUNCTION ENDS(X)
      INCLUDE 'sizes.inc'
      DIMENSION X(*)
      ENDS = X(1) + X(N)
      END

      FUNCTION BEFORE(I)
      INCLUDE 'sizes.inc'
      BEFORE = CARRY(I - 1) + 3
      END
