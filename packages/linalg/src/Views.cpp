#include "linalg/Views.hpp"

#include <Teuchos_DefaultMpiComm.hpp>
#include "ESR_Job.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

// What Trilinos or the application derives from this is revoked with it.
class RevocableComm final : public Teuchos::MpiComm<int> {
 public:
  // The constructor without a tag broadcasts one, and does not check that it arrived.
  explicit RevocableComm(const SharedComm& comm)
      : Teuchos::MpiComm<int>(
            Teuchos::rcpWithEmbeddedObj(new Teuchos::OpaqueWrapper<MPI_Comm>(*comm), comm),
            firstTag),
        comm_(comm) {}

  Teuchos::RCP<Teuchos::Comm<int>> duplicate() const override { return split(0, getRank()); }

  Teuchos::RCP<Teuchos::Comm<int>> split(const int color, const int key) const override {
    const SharedComm child = splitRevocably(comm_, color < 0 ? MPI_UNDEFINED : color, key);
    if (*child == MPI_COMM_NULL) return Teuchos::null;
    return Teuchos::rcp(new RevocableComm(child));
  }

  Teuchos::RCP<Teuchos::Comm<int>> createSubcommunicator(
      const Teuchos::ArrayView<const int>& ranks) const override {
    const auto place =
        static_cast<int>(std::find(ranks.begin(), ranks.end(), getRank()) - ranks.begin());
    return split(place < ranks.size() ? 0 : -1, place);
  }

 private:
  static constexpr int firstTag = 26000;
  SharedComm comm_;
};

}  // namespace

MultiVector asTpetra(const Teuchos::RCP<const Map>& map, const Columns& vectors) {
  using DualView = MultiVector::dual_view_type;
  const DualView::t_dev device(reinterpret_cast<MultiVector::impl_scalar_type*>(vectors.data()),
                               vectors.extent(0), vectors.extent(1));
  return {map, DualView(device, device)};
}

void copyIn(const MultiVector& from, const Columns& to) {
  for (int c = 0; c < widthOf(to); ++c) {
    const auto column = from.getVector(c)->getLocalViewHost(Tpetra::Access::ReadOnly);
    copyRun(asScalars(column.data()), columnOf(to, c), localRows(*from.getMap()));
  }
}

void copyOut(const Columns& from, MultiVector& to) {
  for (int c = 0; c < widthOf(from); ++c) {
    const auto column = to.getVectorNonConst(c)->getLocalViewHost(Tpetra::Access::ReadWrite);
    copyRun(columnOf(from, c), asScalars(column.data()), localRows(*to.getMap()));
  }
}

bool haveSameRows(const MultiVector& a, const Columns& b) {
  for (int c = 0; c < widthOf(b); ++c) {
    const auto column = a.getVector(c)->getLocalViewHost(Tpetra::Access::ReadOnly);
    if (!std::equal(columnOf(b, c), columnOf(b, c) + a.getLocalLength(), asScalars(column.data())))
      return false;
  }
  return true;
}

Teuchos::RCP<const Teuchos::Comm<int>> asTeuchos(const SharedComm& comm) {
  return Teuchos::rcp(new RevocableComm(comm));
}

Teuchos::RCP<const Teuchos::Comm<int>> revocable(
    const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  if (dynamic_cast<const RevocableComm*>(comm.get()) != nullptr) return comm;
  return asTeuchos(sharedRawComm(comm));
}

SharedComm sharedRawComm(const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  const auto held = std::make_shared<std::pair<MPI_Comm, Teuchos::RCP<const Teuchos::Comm<int>>>>(
      rawComm(*comm), comm);
  return {held, &held->first};
}

MPI_Comm rawComm(const Teuchos::Comm<int>& comm) {
  const auto* mpi = dynamic_cast<const Teuchos::MpiComm<int>*>(&comm);
  return mpi != nullptr ? static_cast<MPI_Comm>(*mpi->getRawMpiComm()) : MPI_COMM_SELF;
}

}  // namespace ESR::ESR_INSTANCE
