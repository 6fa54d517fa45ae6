C     JUMPS OF EVERY SHAPE, AND WHAT A LOOP LEAVES IN ITS VARIABLE.
      PROGRAM FLOW
      DIMENSION A(10), M(3,3)
      DATA A /1., 2., 3*5., 5*9./, M /1,2,3,4,5,6,7,8,9/
      DO 10 I = 1, 10
         IF (A(I) .GT. 4.) GO TO 20
   10 CONTINUE
      PRINT *, 'NONE'
   20 PRINT *, I
      DO 30 I = 1, 10, 4
   30 A(I) = 0
      PRINT *, I
      DO 40 I = 5, 1
         A(I) = 1
   40 CONTINUE
      PRINT *, I
      N = 3
      DO 50 I = N, 1, -1
         N = N + 1
   50 CONTINUE
      PRINT *, I, N
      DO 60 J = 1, 3
      DO 60 I = 1, 3
         IF (M(I,J) .EQ. 2) GO TO 60
         IF (M(I,J) .EQ. 8) GO TO 70
         N = N + M(I,J)
   60 CONTINUE
      N = -1
   70 PRINT *, I, J, N
      DO 80 K = -1, 4
         PRINT *, K, IPICK(K), IWEAVE(K), ICOUNT(K, -K)
   80 CONTINUE
      WRITE (*, 90) (M(I,2), I = 1, 3)
      PRINT *, I
   90 FORMAT (6H A'B C, 3I3)
      STOP 3
      END

      FUNCTION IPICK(K)
      IPICK = 0
      GO TO (10, 20, 10), K
      IF (K) 30, 40, 50
   10 IPICK = IPICK + 1
   20 IPICK = IPICK + 10
      IF (IPICK .LT. 25) GO TO 10
      RETURN
   30 IPICK = IPICK - 100
   40 IPICK = IPICK - 10
   50 IPICK = IPICK - 1
      END

C     TWO LOOPS THAT OVERLAP, ENTERED IN THE MIDDLE.
      FUNCTION IWEAVE(K)
      N = 0
      IF (K .GT. 1) GO TO 20
   10 N = N + 1
   20 N = N * 2 + 1
      IF (N .LT. 20) GO TO 10
      N = N + K
      IF (N .LT. 200) GO TO 20
      IWEAVE = N
      END

      FUNCTION ICOUNT(K, ISTEP)
      ICOUNT = 0
      IF (ISTEP .EQ. 0) RETURN
      DO 10 I = K, -6, ISTEP
         IF (I .EQ. -2) THEN
            IF (K .EQ. 2) GO TO 5
            ICOUNT = ICOUNT + 100
    5    END IF
         ICOUNT = ICOUNT + 1
   10 CONTINUE
      ICOUNT = ICOUNT * 100 + I
      END
