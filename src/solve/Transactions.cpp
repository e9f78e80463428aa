// ESR's own iteration on vectors in a libpmemobj pool, with an undo-log transaction round each
// pass.
#include "Peers.hpp"

#ifdef ESR_HAVE_PMDK

#include <libpmemobj.h>

#include <filesystem>

#include "comm/Stopwatch.hpp"
#include "linalg/Views.hpp"
#include "solver/Start.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

class Transactions final : public IterationHooks {
 public:
  Transactions(const std::string& path, std::size_t bytes) : bytes_(bytes) {
    int off = 0;
    pmemobj_ctl_set(nullptr, "sds.at_create", &off);
    pool_.reset(pmemobj_create(path.c_str(), "esr", 4 * bytes + 2 * PMEMOBJ_MIN_POOL, 0600));
    check(pool_ != nullptr);
    std::filesystem::remove(path);
    check(pmemobj_alloc(pool_.get(), &object_, bytes, 1, nullptr, nullptr) == 0);
  }

  double* memory() const { return static_cast<double*>(pmemobj_direct(object_)); }

  void beforeProduct(const State& /*state*/) override {
    commit();
    check(pmemobj_tx_begin(pool_.get(), nullptr, TX_PARAM_NONE) == 0 &&
          pmemobj_tx_add_range(object_, 0, bytes_) == 0);
  }

  static void commit() {
    if (pmemobj_tx_stage() != TX_STAGE_WORK) return;
    pmemobj_tx_commit();
    check(pmemobj_tx_end() == 0);
  }

 private:
  static void check(bool succeeded) {
    if (!succeeded) throw std::runtime_error(pmemobj_errormsg());
  }

  std::unique_ptr<PMEMobjpool, void (*)(PMEMobjpool*)> pool_{nullptr, pmemobj_close};
  PMEMoid object_ = OID_NULL;
  std::size_t bytes_;
};

}  // namespace

Report solveWithTransactions(const PeerTask& task, const Job& job, const std::string& directory) {
  if (hasDeviceMemory)
    throw InvalidInput(
        "transactions need the vectors in a pool, and this build has them on a device");
  const Stopwatch stopwatch;
  Request request;
  request.method = &solverKind(task.method.solver).method;
  request.settings.policy = PolicyKind::None;
  request.equations = {task.matrix, task.problem->getRHS()};
  request.initialGuess = task.problem->getLHS();
  request.preconditioner.left = task.problem->getLeftPrec();
  Carryover::Listed unused;
  const std::unique_ptr<SolveState> solve = firstSolveState(job, request, unused);

  const std::size_t rows = solve->system.rows();
  const std::size_t inputRows = solve->system.product.inputRows();
  std::filesystem::create_directories(directory);
  Transactions transactions(directory + "/transactions-" + std::to_string(job.rank()),
                            (2 * rows + inputRows + 1) * sizeof(double));
  double* memory = transactions.memory();
  State state(*request.method, [&] {
    return std::make_shared<Slot>(Slot{Columns(memory, rows, 1), Columns(memory + rows, rows, 1),
                                       Columns(memory + 2 * rows, inputRows, 1)});
  });
  state.assign(solve->state, solve->system.rows());

  Report report;
  report.reason = solve->system.iteration->run(state, task.stopping, transactions);
  Transactions::commit();
  copyOut(state.solution(), *task.problem->getLHS());
  report.iterations = state.scalars.iteration;
  report.solveSeconds = stopwatch.seconds();
  return report;
}

}  // namespace ESR::ESR_INSTANCE

#else

ESR::Report ESR::ForDouble::solveWithTransactions(const PeerTask& /*task*/, const Job& /*job*/,
                                                  const std::string& /*directory*/) {
  throw InvalidInput("this ESR was built without PMDK");
}

#endif
