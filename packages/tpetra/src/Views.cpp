#include "Views.hpp"

#include <Teuchos_DefaultMpiComm.hpp>

namespace ESR {

MultiVector asTpetra(const Teuchos::RCP<const Map>& map, const Columns& vectors) {
  using DualView = MultiVector::dual_view_type;
  const DualView::t_dev device(vectors.data(), vectors.extent(0), vectors.extent(1));
  return {map, DualView(device, device)};
}

void copyIn(const MultiVector& from, const Columns& to) {
  for (int c = 0; c < widthOf(to); ++c) {
    const auto column = from.getVector(c)->getLocalViewHost(Tpetra::Access::ReadOnly);
    std::copy_n(column.data(), from.getLocalLength(), columnOf(to, c));
  }
}

void copyOut(const Columns& from, MultiVector& to) {
  for (int c = 0; c < widthOf(from); ++c) {
    const auto column = to.getVectorNonConst(c)->getLocalViewHost(Tpetra::Access::ReadWrite);
    std::copy_n(columnOf(from, c), to.getLocalLength(), column.data());
  }
}

Teuchos::RCP<const Teuchos::Comm<int>> asTeuchos(const SharedComm& comm) {
  // The constructor without a tag broadcasts one, and does not check that it arrived.
  constexpr int firstTag = 26000;
  const auto wrapper =
      Teuchos::rcpWithEmbeddedObj(new Teuchos::OpaqueWrapper<MPI_Comm>(*comm), comm);
  return Teuchos::rcp(new Teuchos::MpiComm<int>(wrapper, firstTag));
}

MPI_Comm rawComm(const Teuchos::Comm<int>& comm) {
  const auto* mpi = dynamic_cast<const Teuchos::MpiComm<int>*>(&comm);
  return mpi != nullptr ? static_cast<MPI_Comm>(*mpi->getRawMpiComm()) : MPI_COMM_SELF;
}

}  // namespace ESR
