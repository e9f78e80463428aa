#include "app/ApplicationData.hpp"

#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/Warning.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {

void ApplicationData::add(const std::string& name, Variable variable) {
  for (const Variable& other : variables_) {
    if (other.name == name) throw InvalidInput("ESR: \"" + name + "\" is kept already");
  }
  variables_.emplace_back(std::move(variable)).name = name;
  version_.reset();
}

int ApplicationData::indexOfVariable(const std::string& name) const {
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    if (variables_[i].name != name) continue;
    if (variables_[i].kind == Kind::Bytes)
      throw InvalidInput("ESR: the kept \"" + name + "\" is on no map");
    return static_cast<int>(i);
  }
  throw InvalidInput("ESR: \"" + name + "\" is not kept");
}

void ApplicationData::tie(const std::string& references, const std::string& target) {
  Variable& variable = variables_[indexOfVariable(references)];
  if (!variable.references) {
    throw InvalidInput("ESR: the kept \"" + references +
                       "\" can be tied only if it is a graph, or has integers of 32 or 64 bits");
  }
  variable.tiedTo = indexOfVariable(target);
}

void ApplicationData::chooseOwners(const std::string& name, OwnerChoice choice) {
  variables_[indexOfVariable(name)].chooseOwner = std::move(choice);
}

bool ApplicationData::commitForApplication() {
  applicationCommits_ = true;
  if (std::exchange(solveIsOwed_, false)) return false;
  commit(nullptr);
  return true;
}

void ApplicationData::commit(const MultiVector* x, bool provisional) {
  const bool isFirst = archive_ && !onAnyRank(job_.libraryComm(), archiveIsOurs_);
  if (isFirst && settings_.nvram.resume && job_.epoch() == 0 && archive_->hasCommit(false)) {
    throw InvalidInput("ESR: " + settings_.nvram.directory +
                       " holds the commit of an earlier job. Call Context::restore() first, or set "
                       "Resume = false");
  }
  Commit commit = describe(job_, variables_, x, x != nullptr ? x->getMap() : largestSolve());
  largestSolve_ = Teuchos::null;
  commit.version.provisional = provisional;
  commit.version.scalar = scalarName;
  commit.version.rowBlockSize = settings_.rowBlockSize;
  commit.version.toleratedFailures = settings_.toleratedFailures;
  commit.version.applicationCommits = onAnyRank(job_.libraryComm(), applicationCommits_);
  for (const EntryPart& part : commit.parts)
    store_.stageChanges(part.entry, part.rows, part.digest, part.pack, replication());
  store_.commit();
  version_ = commit.version;
  graph_.setCommittedMaps(commit.marks);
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

Teuchos::RCP<const Map> ApplicationData::largestSolve() const {
  const bool current =
      !largestSolve_.is_null() && rawComm(*largestSolve_->getComm()) == job_.comm();
  return onAllRanks(job_.libraryComm(), current) ? largestSolve_ : Teuchos::null;
}

Replication ApplicationData::replication() const {
  Replication replication{job_.survivesFailures() ? settings_.toleratedFailures + 1 : 1,
                          settings_.failureDomain};
  replication.parityGroupSize = settings_.parityGroup();
  return replication;
}

bool ApplicationData::loadFromArchive() {
  if (!archive_) return false;
  const bool isOurs = onAnyRank(job_.libraryComm(), archiveIsOurs_);
  if (!isOurs && !settings_.nvram.resume) return false;
  std::optional<Version> saved = archive_->load(variables_, store_, replication(), isOurs);
  if (!saved) return false;
  store_.commit();
  version_ = std::move(saved);
  graph_.setCommittedMaps({});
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
  solveIsOwed_ = false;
  // Deep in other code, the application may be in no state to go on from.
  if (!solves.reenter || !onAnyRank(job_.libraryComm(), applicationCommits_)) {
    return commit(
        &x, solves.reenter && onAllRanks(job_.libraryComm(), !version_ || version_->provisional));
  }
  const auto largest = largestSolve();
  if (largest.is_null() || largest->getGlobalNumElements() <= x.getGlobalLength())
    largestSolve_ = x.getMap();
  if (version_ && version_->toleratedFailures < settings_.toleratedFailures) {
    warnOnce(job_.rank() == 0,
             "the last commit tolerates fewer failures than the solve. Give the Context the "
             "solver's Tolerated Failures");
  }
}

void ApplicationData::noteGraph(const CrsMatrix& matrix, const Layout& layout) {
  graph_.note(matrix, layout, replication());
}

void ApplicationData::protectAgain() {
  agreeOnVersion();
  repairCopies();
}

// The graph first, so that it survives whatever the data do.
void ApplicationData::repairCopies() {
  graph_.repair();
  store_.repair();
}

bool ApplicationData::restore(const Teuchos::RCP<const Teuchos::Comm<int>>& comm) {
  if (!keepsAnything() || (!agreeOnVersion() && !loadFromArchive())) return false;
  if (version_->provisional && onAnyRank(job_.libraryComm(), applicationCommits_)) return false;
  solveIsOwed_ = version_->provisional;
  repairCopies();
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
  // A solve may have raised them since.
  const auto largest = [&](int own, int committed) {
    return static_cast<int>(maxOverRanks(job_.libraryComm(), std::max(own, committed)));
  };
  version_->rowBlockSize = settings_.rowBlockSize =
      largest(settings_.rowBlockSize, version_->rowBlockSize);
  settings_.toleratedFailures = largest(settings_.toleratedFailures, version_->toleratedFailures);
  applicationCommits_ = applicationCommits_ || version_->applicationCommits;
  return true;
}

void ApplicationData::prepareRestore(const Teuchos::RCP<const Map>& map, const Columns& x) {
  prepare(map->getComm(), map);
  for (std::size_t i = 0; i < prepared_.size(); ++i) {
    const std::vector<int>& columnOfX = version_->objects[i].columnOfX;
    for (std::size_t column = 0; column < columnOfX.size(); ++column) {
      if (columnOfX[column] < 0) continue;
      const MultiVector solution = asTpetra(map, someColumns(x, columnOfX[column], 1));
      const auto kept = prepared_[i].vectors->getVectorNonConst(column);
      kept->assign(kept->getMap() == map ? solution : *redistribute(solution, kept->getMap()));
    }
  }
}

void ApplicationData::prepare(const Teuchos::RCP<const Teuchos::Comm<int>>& comm,
                              const Teuchos::RCP<const Map>& mapOfX) try {
  prepared_.clear();
  const std::vector<Placing> placings =
      placeMaps({job_, store_, *version_, variables_, graph_, replication(), comm, mapOfX});
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    Loaded loaded{version_->objects.at(i), {}, {}};
    for (const int map : loaded.object.maps) loaded.maps.push_back(placings.at(map).map);
    if (loaded.object.hasRows())
      loaded.blocks = store_.load(entryOfObject(i), placings[loaded.object.maps[0]].positions);
    prepared_.push_back(variables_[i].restore(loaded));
  }
} catch (const UnrecoverableFailure&) {
  throw UnrecoverableFailure("ESR: " + listRanks(job_.lost()) +
                             " died, and with them every copy of some rows that the Context keeps. "
                             "More than its Tolerated Failures = " +
                             std::to_string(version_->toleratedFailures) + " would have kept them");
}

void ApplicationData::finishRestore() {
  for (const Restored& restored : std::exchange(prepared_, {})) restored.assign();
}

}  // namespace ESR::ESR_INSTANCE
