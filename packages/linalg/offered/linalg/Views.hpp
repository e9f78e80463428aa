// Between Tpetra's objects and the plain memory and communicators that the hot loop uses.
#pragma once

#include "comm/Mpi.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

// A Tpetra vector in the memory of `vectors`, which has exactly the map's rows. It is for reading.
MultiVector asTpetra(const Teuchos::RCP<const Map>& map, const Columns& vectors);
// Calls write() with one that it may change, on the host or on the device.
void writeAsTpetra(const Teuchos::RCP<const Map>& map, const Columns& vectors,
                   const std::function<void(MultiVector&)>& write);

// In the memory space of `Result`.
template <class Result, class View>
Result copyAs(const View& view) {
  typename Result::non_const_type copy(Kokkos::ViewAllocateWithoutInitializing("ESR::copy"),
                                       view.size());
  Kokkos::deep_copy(copy, view);
  return copy;
}

template <class View>
auto copyOf(const View& view) {
  return copyAs<typename View::non_const_type>(view);
}

// These take the map's rows, and of two maps the target's. The other vectors may have more.
void copyIn(const MultiVector& from, const Columns& to);
void copyOut(const Columns& from, MultiVector& to);
void copyOut(const MultiVector& from, MultiVector& to);
bool haveSameRows(const MultiVector& a, const Columns& b);

// Does not communicate, and keeps `comm` alive.
Teuchos::RCP<const Teuchos::Comm<int>> asTeuchos(const SharedComm& comm);
// The same communicator, but what is derived from the result is revoked with it.
Teuchos::RCP<const Teuchos::Comm<int>> revocable(
    const Teuchos::RCP<const Teuchos::Comm<int>>& comm);
// Keeps `comm` alive.
SharedComm sharedRawComm(const Teuchos::RCP<const Teuchos::Comm<int>>& comm);
MPI_Comm rawComm(const Teuchos::Comm<int>& comm);

}  // namespace ESR::ESR_INSTANCE
