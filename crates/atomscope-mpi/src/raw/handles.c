/* These are macros, with other values in each MPI, so Rust cannot name them. */
#include <mpi.h>

const MPI_Op ATOMSCOPE_MPI_REPLACE = MPI_REPLACE;
const MPI_Op ATOMSCOPE_MPI_NO_OP = MPI_NO_OP;

#ifdef OPEN_MPI
const unsigned char ATOMSCOPE_MPI_IS_OPEN_MPI = 1;
#else
const unsigned char ATOMSCOPE_MPI_IS_OPEN_MPI = 0;
#endif
