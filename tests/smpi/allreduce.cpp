// Prints the seconds that each rank spends in one all-reduce of as many bytes as the argument says.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <mpi.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int count = std::atoi(argv[1]) / static_cast<int>(sizeof(float));
  std::vector<float> in(count);
  std::vector<float> out(count);
  const double start = MPI_Wtime();
  MPI_Allreduce(in.data(), out.data(), count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  std::printf("%.9g\n", MPI_Wtime() - start);
  MPI_Finalize();
}
