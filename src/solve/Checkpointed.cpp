// CG from Tpetra's vector operations, protected the usual way: by files.
#include <filesystem>

#include "Peers.hpp"
#include "comm/Stopwatch.hpp"
#include "storage/Device.hpp"

namespace ESR::ESR_INSTANCE {

Report solveWithCheckpoints(const PeerTask& task, const std::string& directory, int period) {
  using Vector = Tpetra::Vector<Scalar>;
  const Stopwatch stopwatch;
  const auto x = task.problem->getLHS()->getVectorNonConst(0);
  Vector r(*task.problem->getRHS()->getVector(0), Teuchos::Copy);
  Vector p(r.getMap());
  Vector q(r.getMap());
  Vector z(r.getMap());

  const std::size_t bytes = r.getLocalLength() * sizeof(Scalar);
  std::filesystem::create_directories(directory);
  const std::string path =
      directory + "/checkpoint-" + std::to_string(r.getMap()->getComm()->getRank());
  const auto file = createFileDevice(path, 6 * bytes + 1);
  const auto save = [&](int version) {
    std::size_t offset = 3 * bytes * (version % 2);  // The one before must stay whole.
    for (const Vector* vector : {x.get(), &r, &p}) {
      file->write(offset, {reinterpret_cast<const std::byte*>(
                               vector->getLocalViewHost(Tpetra::Access::ReadOnly).data()),
                           bytes});
      offset += bytes;
    }
    file->persist(0, 6 * bytes);
  };

  Report report;
  task.matrix->apply(*x, r, Teuchos::NO_TRANS, -1, 1);
  const double scale = r.norm2();
  report.achievedTolerance = scale > 0 ? 1 : 0;
  for (double rho = 1; report.achievedTolerance > task.stopping.tolerance &&
                       report.iterations < task.stopping.maximumIterations;
       ++report.iterations) {
    task.problem->getLeftPrec()->apply(r, z);
    const double before = std::exchange(rho, r.dot(z));
    p.update(1, z, rho / before);
    if (report.iterations % std::max(period, 1) == 0) save(report.iterations / std::max(period, 1));
    task.matrix->apply(p, q);
    const double alpha = rho / p.dot(q);
    x->update(alpha, p, 1);
    r.update(-alpha, q, 1);
    report.achievedTolerance = r.norm2() / scale;
    task.iterated();
  }
  if (report.achievedTolerance <= task.stopping.tolerance) report.reason = StopReason::Converged;
  report.solveSeconds = stopwatch.seconds();
  std::filesystem::remove(path);
  return report;
}

}  // namespace ESR::ESR_INSTANCE
