// Taking Tpetra matrices apart into rows, and building them from rows.
#pragma once

#include <vector>

#include "ESR_Bytes.hpp"
#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {

// Matrix rows that depend on no map: their columns are global.
struct GlobalRows {
  std::vector<std::size_t> starts{0};
  Buffer<GlobalOrdinal> columns;
  Buffer<Scalar> values;

  void add(GlobalOrdinal column, Scalar value) {
    columns.push_back(column);
    values.push_back(value);
  }
  std::vector<std::size_t> lengths() const;
  void endRow() { starts.push_back(columns.size()); }

  // Appends the local rows from `firstRow` on. If `keepColumn` is not empty, only the entries in
  // the local columns where it is not zero.
  void append(const CrsMatrix& matrix, int firstRow = 0,
              const std::vector<Scalar>& keepColumn = {});
};

// Collective. The map has the local rows of `first`, if any, and then `rows`. Entries in the same
// place are summed.
Teuchos::RCP<const CrsMatrix> assemble(const Teuchos::RCP<const Map>& map, const GlobalRows& rows,
                                       const CrsMatrix* first = nullptr);

// Collective. Slower, but for any maps. A graph's rows need no values.
Teuchos::RCP<CrsMatrix> matrixOf(const GlobalRows& rows, const Teuchos::RCP<const Map>& map,
                                 const Teuchos::RCP<const Map>& domain,
                                 const Teuchos::RCP<const Map>& range);
Teuchos::RCP<CrsGraph> graphOf(const GlobalRows& rows, const Teuchos::RCP<const Map>& map,
                               const Teuchos::RCP<const Map>& domain,
                               const Teuchos::RCP<const Map>& range);

// Collective.
Teuchos::RCP<const Map> makeMap(const std::vector<GlobalOrdinal>& rows, GlobalOrdinal indexBase,
                                const Teuchos::RCP<const Teuchos::Comm<int>>& comm);

// On this rank alone, to try parameters on. Its size is divisible by the usual block sizes.
Teuchos::RCP<const CrsMatrix> smallIdentity();

std::vector<GlobalOrdinal> globalRowsOf(const Map& map);

bool sameOnThisRank(const Map& a, const Map& b);
// Whether the row, domain and range maps agree on this rank.
bool hasOneMap(const CrsMatrix& matrix);

// Collective: the same memory, on another object for the same communicator.
Teuchos::RCP<const CrsMatrix> viewOn(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                                     const CrsMatrix& matrix);
Teuchos::RCP<MultiVector> viewOn(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                                 const MultiVector& vectors);

// Collective. The rank that has each of these rows, or -1.
std::vector<int> ownersIn(const Map& map, const GlobalOrdinal* rows, std::size_t count);

// Collective: copies on another map, which for the matrix is its domain and range map too.
Teuchos::RCP<const CrsMatrix> redistribute(const Teuchos::RCP<const CrsMatrix>& matrix,
                                           const Teuchos::RCP<const Map>& map);
Teuchos::RCP<MultiVector> redistribute(const MultiVector& vectors,
                                       const Teuchos::RCP<const Map>& map);

}  // namespace ESR::ESR_INSTANCE
