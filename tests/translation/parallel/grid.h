#define N 40
#define SQUARE(x) ((x) * (x))
