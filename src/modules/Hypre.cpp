#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

#include <numeric>
#include <vector>

#include "Module.hpp"
#include "comm/Stopwatch.hpp"

namespace {

// hypre gathers its errors in one flag, which is read at the end.
class HypreSystem {
 public:
  explicit HypreSystem(const ESR::ModuleSystem& system) : system_(system), ids_(system.rows) {
    int first = 0;
    MPI_Scan(&system.rows, &first, 1, MPI_INT, MPI_SUM, system.comm);
    first_ = first - system.rows;
    std::iota(ids_.begin(), ids_.end(), first_);
    std::vector<HYPRE_Int> lengths(system.rows);
    for (int row = 0; row < system.rows; ++row)
      lengths[row] = static_cast<HYPRE_Int>(system.starts[row + 1] - system.starts[row]);
    const std::vector<HYPRE_BigInt> columns(system.columns,
                                            system.columns + system.starts[system.rows]);
    HYPRE_IJMatrixCreate(system.comm, first_, last(), first_, last(), &matrix_);
    HYPRE_IJMatrixSetObjectType(matrix_, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(matrix_, lengths.data());
    HYPRE_IJMatrixInitialize(matrix_);
    HYPRE_IJMatrixSetValues(matrix_, system.rows, lengths.data(), ids_.data(), columns.data(),
                            system.values);
    HYPRE_IJMatrixAssemble(matrix_);
    b_ = vectorOf(system.b);
    x_ = vectorOf(std::vector<double>(system.rows).data());
  }
  ~HypreSystem() {
    HYPRE_IJVectorDestroy(x_);
    HYPRE_IJVectorDestroy(b_);
    HYPRE_IJMatrixDestroy(matrix_);
  }
  HypreSystem(const HypreSystem&) = delete;
  HypreSystem& operator=(const HypreSystem&) = delete;

  ESR::ModuleResult solve() {
    HYPRE_ParCSRMatrix matrix = nullptr;
    HYPRE_ParVector b = nullptr;
    HYPRE_ParVector x = nullptr;
    HYPRE_IJMatrixGetObject(matrix_, reinterpret_cast<void**>(&matrix));
    HYPRE_IJVectorGetObject(b_, reinterpret_cast<void**>(&b));
    HYPRE_IJVectorGetObject(x_, reinterpret_cast<void**>(&x));
    HYPRE_Solver solver = nullptr;
    HYPRE_ParCSRPCGCreate(system_.comm, &solver);
    HYPRE_ParCSRPCGSetTol(solver, system_.tolerance);
    HYPRE_ParCSRPCGSetMaxIter(solver, system_.maximumIterations);
    HYPRE_ParCSRPCGSetTwoNorm(solver, 1);
    HYPRE_ParCSRPCGSetPrecond(solver, HYPRE_ParCSRDiagScale, HYPRE_ParCSRDiagScaleSetup, nullptr);

    MPI_Barrier(system_.comm);
    const ESR::Stopwatch stopwatch;
    HYPRE_ParCSRPCGSetup(solver, matrix, b, x);
    HYPRE_ParCSRPCGSolve(solver, matrix, b, x);
    const double seconds = stopwatch.seconds();

    HYPRE_Int iterations = 0;
    HYPRE_Int converged = 0;
    HYPRE_ParCSRPCGGetNumIterations(solver, &iterations);
    HYPRE_PCGGetConverged(solver, &converged);
    HYPRE_ClearError(HYPRE_ERROR_CONV);
    HYPRE_ParCSRPCGDestroy(solver);
    HYPRE_IJVectorGetValues(x_, system_.rows, ids_.data(), system_.x);
    return {converged != 0, static_cast<int>(iterations), seconds};
  }

 private:
  HYPRE_BigInt last() const { return first_ + system_.rows - 1; }

  HYPRE_IJVector vectorOf(const double* values) const {
    HYPRE_IJVector vector = nullptr;
    HYPRE_IJVectorCreate(system_.comm, first_, last(), &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    HYPRE_IJVectorSetValues(vector, system_.rows, ids_.data(), values);
    HYPRE_IJVectorAssemble(vector);
    return vector;
  }

  const ESR::ModuleSystem& system_;
  HYPRE_BigInt first_ = 0;
  std::vector<HYPRE_BigInt> ids_;
  HYPRE_IJMatrix matrix_ = nullptr;
  HYPRE_IJVector b_ = nullptr;
  HYPRE_IJVector x_ = nullptr;
};

}  // namespace

extern "C" int esrSolveInModule(const ESR::ModuleSystem* system, ESR::ModuleResult* result) {
  HYPRE_Initialize();
  *result = HypreSystem(*system).solve();
  const int error = static_cast<int>(HYPRE_GetError());
  HYPRE_Finalize();
  return error;
}
