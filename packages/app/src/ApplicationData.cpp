#include "app/ApplicationData.hpp"

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/Warning.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"

namespace ESR {
namespace {

Teuchos::RCP<CrsMatrix> matrixOf(const GlobalRows& rows, const Teuchos::RCP<const Map>& map,
                                 const Teuchos::RCP<const Map>& domain,
                                 const Teuchos::RCP<const Map>& range) {
  std::vector<std::size_t> lengths(localRows(*map));
  for (std::size_t row = 0; row < lengths.size(); ++row)
    lengths[row] = rows.starts[row + 1] - rows.starts[row];
  auto matrix = Teuchos::rcp(new CrsMatrix(map, Teuchos::ArrayView<const std::size_t>(lengths)));
  for (int row = 0; row < localRows(*map); ++row) {
    matrix->insertGlobalValues(map->getGlobalElement(row), static_cast<int>(lengths[row]),
                               rows.values.data() + rows.starts[row],
                               rows.columns.data() + rows.starts[row]);
  }
  matrix->fillComplete(domain, range);
  return matrix;
}

}  // namespace

void ApplicationData::add(const std::string& name, Variable::Handle handle) {
  for (const Variable& variable : variables_) {
    if (variable.name == name) throw InvalidInput("ESR: \"" + name + "\" is kept already");
  }
  variables_.push_back({name, std::move(handle)});
  version_.reset();
}

void ApplicationData::commit(const MultiVector* x) {
  const bool isFirst = archive_ && !onAnyRank(job_.libraryComm(), archiveIsOurs_);
  if (isFirst && settings_.nvram.resume && job_.epoch() == 0 && archive_->hasCommit(false)) {
    throw InvalidInput("ESR: " + settings_.nvram.directory +
                       " holds the commit of an earlier job. Call Context::restore() first, or set "
                       "Resume = false");
  }
  Commit commit = describe(job_, variables_, x);
  commit.version.rowBlockSize = settings_.rowBlockSize;
  commit.version.toleratedFailures = settings_.toleratedFailures;
  for (const EntryPart& part : commit.parts)
    store_.stageChanges(part.entry, part.rows, part.digest, part.pack, replication());
  store_.commit();
  version_ = commit.version;
  if (!archive_) return;
  // Or a later restore could take an earlier job's snapshot for this one's.
  if (isFirst && !settings_.nvram.resume && !settings_.nvram.snapshotDirectory.empty())
    archive_->discard();
  try {
    archive_->save(commit);
    archiveIsOurs_ = true;
  } catch (const InvalidInput& error) {
    // A disk that fills up later must not end the run.
    if (isFirst) throw;
    warnOnce(job_.rank() == 0, error.what());
  }
}

Replication ApplicationData::replication() const {
  return {job_.survivesFailures() ? settings_.toleratedFailures + 1 : 1, settings_.failureDomain};
}

bool ApplicationData::loadFromArchive() {
  if (!archive_) return false;
  const bool isOurs = onAnyRank(job_.libraryComm(), archiveIsOurs_);
  if (!isOurs && !settings_.nvram.resume) return false;
  std::optional<Version> saved = archive_->load(variables_, store_, replication(), isOurs);
  if (!saved) return false;
  store_.commit();
  version_ = std::move(saved);
  archiveIsOurs_ = true;
  return agreeOnVersion();
}

void ApplicationData::finish() {
  if (archive_ && keepsAnything() && !settings_.nvram.keepPools) archive_->discard();
}

// The data must survive what the solves do, and move as their rows do.
void ApplicationData::beginSolve(const MultiVector& x, const Settings& solves) {
  settings_.rowBlockSize = std::max(settings_.rowBlockSize, solves.rowBlockSize);
  settings_.toleratedFailures = std::max(settings_.toleratedFailures, solves.toleratedFailures);
  commit(&x);
}

void ApplicationData::protectAgain() {
  agreeOnVersion();
  store_.repair();
}

bool ApplicationData::restore(const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  if (!keepsAnything() || (!agreeOnVersion() && !loadFromArchive())) return false;
  store_.repair();
  try {
    prepare(comm, Teuchos::null);
  } catch (const UnrecoverableFailure&) {
    if (!loadFromArchive()) throw;
    prepare(comm, Teuchos::null);
  }
  finishRestore();
  return true;
}

// A drafted spare has none yet.
bool ApplicationData::agreeOnVersion() {
  const std::optional<int> survivor = firstRankWhere(job_.libraryComm(), version_.has_value());
  if (!survivor) return false;
  version_ = broadcast(job_.libraryComm(), *survivor, version_.value_or(Version()));
  settings_.rowBlockSize = version_->rowBlockSize;
  settings_.toleratedFailures = version_->toleratedFailures;
  return true;
}

void ApplicationData::prepareRestore(const Teuchos::RCP<const Map>& map, const Columns& x) {
  prepare(map->getComm(), map);
  for (std::size_t i = 0; i < prepared_.size(); ++i) {
    const std::vector<int>& columnOfX = version_->objects[i].columnOfX;
    for (std::size_t column = 0; column < columnOfX.size(); ++column) {
      if (columnOfX[column] < 0) continue;
      copyOut(Columns(columnOf(x, columnOfX[column]), x.extent(0), 1),
              *prepared_[i].vectors->getVectorNonConst(column));
    }
  }
}

void ApplicationData::prepare(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                              const Teuchos::RCP<const Map>& mapOfX) try {
  prepared_.clear();
  std::vector<Placing> placings;
  for (const KeptMap& kept : version_->maps) {
    const bool followsX =
        !mapOfX.is_null() && static_cast<int>(placings.size()) == version_->mapOfX;
    const Placing placing =
        placeRows(job_, store_, entryOfMap(placings.size()), kept, settings_.rowBlockSize, comm);
    placings.push_back(followsX ? placeRowsLike(placing, mapOfX) : placing);
  }
  for (std::size_t i = 0; i < variables_.size(); ++i) prepared_.push_back(load(i, placings));
} catch (const UnrecoverableFailure&) {
  throw UnrecoverableFailure("ESR: " + listRanks(job_.lost()) +
                             " died, and with them every copy of some rows that the Context keeps. "
                             "More than its Tolerated Failures = " +
                             std::to_string(settings_.toleratedFailures) + " would have kept them");
}

ApplicationData::Restored ApplicationData::load(std::size_t index,
                                                const std::vector<Placing>& placings) {
  const KeptObject& object = version_->objects.at(index);
  if (object.maps.empty()) return {};
  const Placing& placing = placings.at(object.maps[0]);
  const std::vector<Blocks> blocks = store_.load(entryOfObject(index), placing.positions);
  if (object.columnOfX.empty()) {
    GlobalRows rows;
    unpackMatrix(blocks, globalRowsOf(*placing.map), rows);
    return {Teuchos::null, matrixOf(rows, placing.map, placings.at(object.maps.at(1)).map,
                                    placings.at(object.maps.at(2)).map)};
  }
  const OwnedColumns columns(localRows(*placing.map), static_cast<int>(object.columnOfX.size()));
  unpackVectors(blocks, *columns, 0);
  const auto vectors = Teuchos::rcp(new MultiVector(placing.map, widthOf(*columns), false));
  copyOut(*columns, *vectors);
  return {vectors, Teuchos::null};
}

void ApplicationData::finishRestore() {
  for (std::size_t i = 0; i < prepared_.size(); ++i) {
    const Variable::Handle& handle = variables_[i].handle;
    const auto& [vectors, matrix] = prepared_[i];
    if (const auto* access = variables_[i].bytes()) {
      const Bytes& value = version_->objects[i].value;
      const auto [data, size] = (*access)(value.size());
      std::copy_n(value.begin(), std::min(size, value.size()), static_cast<std::byte*>(data));
    } else if (const auto* several = std::get_if<Variable::Vectors*>(&handle)) {
      **several = vectors;
    } else if (const auto* one = std::get_if<Variable::Vector*>(&handle)) {
      **one = vectors.is_null() ? Teuchos::null : vectors->getVectorNonConst(0);
    } else {
      *std::get<Variable::Matrix*>(handle) = matrix;
    }
  }
  prepared_.clear();
}

}  // namespace ESR
