#include "Command.hpp"

#include "ESR_Errors.hpp"
#include "ESR_TpetraTypes.hpp"
#include "ExitStatus.hpp"
#include "Files.hpp"
#include "SolveCommand.hpp"
#include "comm/Evidence.hpp"
#include "comm/Mpi.hpp"
#include "comm/Ulfm.hpp"
#include "io/MatrixMarket.hpp"

namespace ESR {
namespace {

// A pipe can be read only once. Any fault is named when the files are read for good.
bool namesComplexFiles(const SolveOptions& options) try {
  checkInputs(options, sizeOf(MPI_COMM_WORLD));
  const auto isComplexFile = [](const std::string& path, Member member) {
    return !path.empty() && !isPipe(path) && MatrixMarketReader(path, member).isComplex();
  };
  return !options.matrixFile.empty() && (isComplexFile(options.matrixFile, Member::Matrix) ||
                                         isComplexFile(options.rhsFile, Member::RightHandSide));
} catch (const std::exception&) {
  return false;
}

// A file may differ between the nodes. An agreement, unlike a reduction, leaves a rank's death for
// the Context to find.
[[maybe_unused]] bool needsComplexNumbers(const SolveOptions& options) {
  const bool here = namesComplexFiles(options);
  const Evidence::Gathering gathering;
  const ErrorHandlerScope returning(borrowComm(MPI_COMM_WORLD), MPI_ERRORS_RETURN);
  return !Ulfm::agree(MPI_COMM_WORLD, !here).allSaidYes;
}

std::optional<int> solveInFittingNumbers(const SolveOptions& options) {
  if constexpr (isCompiledFor<std::complex<double>>) {
    if (needsComplexNumbers(options)) return ForComplex::runSolveCommand(options);
  }
  return ForDouble::runSolveCommand(options);
}

}  // namespace

// Not Tpetra::ScopeGuard: it communicates on MPI_COMM_WORLD before a failure there can be handled.
int runSolve(const SolveOptions& options) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  Evidence::watchForFinalize();
  // Its advice on threads would come from every rank, and some of it on standard output.
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
  Kokkos::initialize();
  const std::optional<int> status = solveInFittingNumbers(options);
  Kokkos::finalize();
  if (status) Evidence::promiseStatus(*status);
  MPI_Finalize();
  return status.value_or(ExitStatus::success);
}

}  // namespace ESR
