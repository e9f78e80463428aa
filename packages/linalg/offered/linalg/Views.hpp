// Between Tpetra's objects and the plain memory and communicators that the hot loop uses.
#pragma once

#include "comm/Mpi.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

static_assert(
    Kokkos::SpaceAccessibility<Kokkos::HostSpace, Map::device_type::memory_space>::accessible,
    "ESR needs a Tpetra whose default node keeps its data in host memory");

// A Tpetra vector in the memory of `vectors`, which has exactly the map's rows.
MultiVector asTpetra(const Teuchos::RCP<const Map>& map, const Columns& vectors);

// These take the map's rows; the Columns may have more.
void copyIn(const MultiVector& from, const Columns& to);
void copyOut(const Columns& from, MultiVector& to);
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
