#pragma once

#include <mpi.h>

#include <memory>
#include <vector>

#include "ESR_Route.hpp"
#include "ESR_TpetraTypes.hpp"

namespace ESR {

/// Where the entries of a vector p go during A p, so that each has copies in other failure domains.
///
/// The halo exchange already delivers some entries. The map adds only what is missing.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
class BasicRedundancyMap {
  static_assert(isCompiledFor<SC, LO, GO, NO>,
                "ESR is not compiled for these types; see isCompiledFor");

 public:
  using Matrix = Tpetra::CrsMatrix<SC, LO, GO, NO>;

  /// Collective. A's row, domain and range maps must be the same, and one-to-one.
  /// \param domainOfRank each rank's failure domain, numbered from 0 without gaps
  /// \param copies how many other domains get each entry; all of them if they are fewer
  /// \param comm the ranks of A's communicator, for ESR's messages alone; by default a duplicate
  BasicRedundancyMap(Teuchos::RCP<const Matrix> matrix, const std::vector<int>& domainOfRank,
                     int copies, std::shared_ptr<const MPI_Comm> comm = nullptr);

  const Teuchos::RCP<const Matrix>& matrix() const { return matrix_; }
  MPI_Comm comm() const { return *comm_; }
  /// What the product needs.
  const Routes& halo() const { return halo_; }
  /// What is sent for redundancy alone.
  const Routes& extra() const { return extra_; }
  /// The local column of each entry that the halo brings, in the order of its routes.
  const std::vector<LO>& haloColumns() const { return haloColumns_; }

  /// Collective. The global row of each entry that this rank receives, the halo's first. This is
  /// the order in which AugmentedSpMV keeps them.
  std::vector<GO> heldRows() const;

 private:
  std::vector<GO> globalRowsArrivingBy(const Routes& routes) const;

  Teuchos::RCP<const Matrix> matrix_;
  std::shared_ptr<const MPI_Comm> comm_;
  Routes halo_;
  Routes extra_;
  std::vector<LO> haloColumns_;
};

class RedundancyMap : public BasicRedundancyMap<Scalar> {
 public:
  using BasicRedundancyMap::BasicRedundancyMap;
};

}  // namespace ESR
