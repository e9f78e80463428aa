#include "ESR_RedundancyMap.hpp"

#include <map>
#include <set>

#include "ESR_Errors.hpp"
#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Routes.hpp"
#include "linalg/Views.hpp"

namespace ESR {
namespace {

SharedComm duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  checkMpi(MPI_Comm_dup(comm, &copy));
  return ownComm(copy);
}

bool numberedWithoutGaps(const std::vector<int>& domains) {
  const std::set<int> distinct(domains.begin(), domains.end());
  return *distinct.begin() == 0 && *distinct.rbegin() == static_cast<int>(distinct.size()) - 1;
}

std::vector<Route> haloSendsOf(const ESR_INSTANCE::CrsMatrix& matrix) {
  const auto importer = matrix.getCrsGraph()->getImporter();
  if (importer.is_null()) return {};
  const auto rows = importer->getExportLIDs();
  const auto ranks = importer->getExportPIDs();
  std::map<int, std::vector<int>> rowsForRank;
  for (int i = 0; i < rows.size(); ++i) rowsForRank[ranks[i]].push_back(rows[i]);

  std::vector<Route> sends;
  for (auto& [rank, wanted] : rowsForRank) {
    std::sort(wanted.begin(), wanted.end());
    sends.push_back({rank, {}});
    for (const int row : wanted) appendRow(sends.back().runs, row);
  }
  return sends;
}

}  // namespace

template <class SC, class LO, class GO, class NO>
BasicRedundancyMap<SC, LO, GO, NO>::BasicRedundancyMap(Teuchos::RCP<const Matrix> matrix,
                                                       const std::vector<int>& domainOfRank,
                                                       int copies,
                                                       std::shared_ptr<const MPI_Comm> comm)
    : matrix_(std::move(matrix)),
      comm_(comm ? std::move(comm) : duplicate(ESR_INSTANCE::rawComm(*matrix_->getComm()))) {
  failTogether(*comm_, [&] {
    if (!matrix_->isFillComplete() || !ESR_INSTANCE::hasOneMap(*matrix_)) {
      throw InvalidInput(
          "ESR: a RedundancyMap needs a fill-complete matrix whose row, domain and range maps are "
          "the same");
    }
    if (copies < 0 || static_cast<int>(domainOfRank.size()) != sizeOf(*comm_) ||
        !numberedWithoutGaps(domainOfRank)) {
      throw InvalidInput(
          "ESR: a RedundancyMap needs 0 or more copies, and a failure domain for each rank, "
          "numbered from 0 without gaps");
    }
  });
  halo_ = connect(*comm_, haloSendsOf(*matrix_));
  extra_ = connect(
      *comm_, planExtraSends(Placement(domainOfRank), rankIn(*comm_),
                             ESR_INSTANCE::localRows(*matrix_->getRowMap()), halo_.sends, copies));
  const auto columnMap = matrix_->getColMap();
  for (const GO row : globalRowsArrivingBy(halo_)) {
    haloColumns_.push_back(columnMap->getLocalElement(row));
  }
}

template <class SC, class LO, class GO, class NO>
std::vector<GO> BasicRedundancyMap<SC, LO, GO, NO>::heldRows() const {
  std::vector<GO> rows = globalRowsArrivingBy(halo_);
  const std::vector<GO> extra = globalRowsArrivingBy(extra_);
  rows.insert(rows.end(), extra.begin(), extra.end());
  return rows;
}

template <class SC, class LO, class GO, class NO>
std::vector<GO> BasicRedundancyMap<SC, LO, GO, NO>::globalRowsArrivingBy(
    const Routes& routes) const {
  const auto rowMap = matrix_->getRowMap();
  SparseExchange exchange;
  for (const Route& route : routes.sends) {
    std::vector<GO> rows;
    forEachRow(route.runs, [&](int row) { rows.push_back(rowMap->getGlobalElement(row)); });
    exchange.post(route.rank, 0, pack(rows));
  }
  std::vector<GO> arriving;
  for (const Message& message : exchange.deliver(*comm_)) {
    const auto rows = unpack<std::vector<GO>>(spanOf(message.body));
    arriving.insert(arriving.end(), rows.begin(), rows.end());
  }
  return arriving;
}

template class BasicRedundancyMap<ESR_SCALAR>;

}  // namespace ESR
