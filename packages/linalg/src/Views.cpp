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

auto readColumn(const MultiVector& vectors, int column) {
  return vectors.getVector(column)->getLocalViewDevice(Tpetra::Access::ReadOnly);
}

auto writeColumn(MultiVector& vectors, int column) {
  return vectors.getVectorNonConst(column)->getLocalViewDevice(Tpetra::Access::ReadWrite);
}

// Of Scalar, or of the type that Tpetra stores it as.
template <class From, class To>
void copyInSweep(const From* from, To* to, int rows) {
  const Kernels::Copy<Scalar> copy{reinterpret_cast<const Scalar*>(from),
                                   reinterpret_cast<Scalar*>(to)};
  Sweeps(rows, 1).fuse("ESR::copy", 0,
                       [&](Piece piece, double* /*sums*/) { piece.forEachRow(copy); });
}

// `current` is where the sweeps have the vectors.
MultiVector wrap(const Teuchos::RCP<const Map>& map, const Columns& vectors,
                 const Scalar* current) {
  using DualView = MultiVector::dual_view_type;
  const auto stored = [](const Scalar* values) {
    return reinterpret_cast<MultiVector::impl_scalar_type*>(const_cast<Scalar*>(values));
  };
  const DualView::t_dev device(stored(current), vectors.extent(0), vectors.extent(1));
#if ESR_DEVICE_MEMORY
  const Scalar* host = Kernels::Device::isHost<DeviceSpace> ? current : vectors.hostAddress();
  DualView both(device, DualView::t_host(stored(host), vectors.extent(0), vectors.extent(1)));
  both.modify_device();
  return {map, both};
#else
  return {map, DualView(device, device)};
#endif
}

}  // namespace

MultiVector asTpetra(const Teuchos::RCP<const Map>& map, const Columns& vectors) {
  return wrap(map, vectors, Piece{}.read(vectors));
}

void writeAsTpetra(const Teuchos::RCP<const Map>& map, const Columns& vectors,
                   const std::function<void(MultiVector&)>& write) {
  MultiVector wrapped = wrap(map, vectors, Piece{}.write(vectors));
  write(wrapped);
  if (hasDeviceMemory) wrapped.getLocalViewDevice(Tpetra::Access::ReadOnly);
}

void copyIn(const MultiVector& from, const Columns& to) {
  for (int c = 0; c < widthOf(to); ++c)
    copyInSweep(readColumn(from, c).data(), Piece{{}, c}.write(to), localRows(*from.getMap()));
}

void copyOut(const Columns& from, MultiVector& to) {
  for (int c = 0; c < widthOf(from); ++c)
    copyInSweep(Piece{{}, c}.read(from), writeColumn(to, c).data(), localRows(*to.getMap()));
}

void copyOut(const MultiVector& from, MultiVector& to) {
  for (int c = 0; c < static_cast<int>(from.getNumVectors()); ++c)
    copyInSweep(readColumn(from, c).data(), writeColumn(to, c).data(), localRows(*to.getMap()));
}

bool haveSameRows(const MultiVector& a, const Columns& b) {
  for (int c = 0; c < widthOf(b); ++c) {
    const auto column = a.getVector(c)->getLocalViewHost(Tpetra::Access::ReadOnly);
    const Scalar* ours = columnOf(onHost(b), c);
    if (!std::equal(ours, ours + a.getLocalLength(), asScalars(column.data()))) return false;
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
