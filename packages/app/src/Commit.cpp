#include "app/Commit.hpp"

#include <set>
#include "comm/Collectives.hpp"
#include "linalg/Digest.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR {
namespace {

const double* memoryOf(const MultiVector& vectors, std::size_t column) {
  return vectors.getVector(column)->getLocalViewHost(Tpetra::Access::ReadOnly).data();
}

class Describer {
 public:
  Describer(const Job& job, const MultiVector* x) : job_(job), comm_(job.libraryComm()), x_(x) {}

  Commit run(const std::vector<Variable>& variables) {
    checkAlike(variables);
    for (const Variable& variable : variables) {
      const std::string entry = entryOfObject(commit_.version.objects.size());
      KeptObject object{variable.name, variable.kind()};
      if (const auto vectors = variable.vectors(); !vectors.is_null())
        addVectors(entry, vectors, object);
      if (const auto matrix = variable.matrix(); !matrix.is_null())
        addMatrix(entry, matrix, object);
      object.value = valueOf(variable);
      commit_.version.objects.push_back(std::move(object));
    }
    if (x_ != nullptr) commit_.version.mapOfX = find(*x_->getMap());
    return std::move(commit_);
  }

 private:
  static Bytes valueOf(const Variable& variable) {
    if (variable.bytes() == nullptr) return {};
    const auto [data, size] = (*variable.bytes())(std::nullopt);
    return {static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + size};
  }

  bool isCurrent(const Map& map) const { return rawComm(*map.getComm()) == job_.comm(); }

  void checkAlike(const std::vector<Variable>& variables) const {
    std::vector<std::uint64_t> marks;
    for (const Variable& variable : variables) {
      const auto vectors = variable.vectors();
      const std::size_t width =
          vectors.is_null() ? (variable.matrix().is_null() ? 0 : 1) : vectors->getNumVectors();
      marks.push_back(PoolFormat::checksumOf(
          {spanOf(pack(variable.name)), spanOf(valueOf(variable)), PoolFormat::bytesOf(width)}));
    }
    const std::vector<std::uint64_t> first = broadcast(comm_, 0, marks);
    failTogether(comm_, [&] {
      if (first.size() != marks.size())
        throw InvalidInput("ESR: the ranks keep different variables");
      std::set<const double*> memory;
      for (std::size_t i = 0; i < marks.size(); ++i) {
        const std::string subject = "ESR: the kept \"" + variables[i].name + "\" ";
        const auto vectors = variables[i].vectors();
        const auto matrix = variables[i].matrix();
        if (marks[i] != first[i]) throw InvalidInput(subject + "differs among the ranks");
        if (!matrix.is_null() && !matrix->isFillComplete())
          throw InvalidInput(subject + "is not fill complete");
        for (std::size_t c = 0;
             !vectors.is_null() && vectors->getLocalLength() > 0 && c < vectors->getNumVectors();
             ++c) {
          if (!memory.insert(memoryOf(*vectors, c)).second)
            throw InvalidInput(subject +
                               "shares memory with another, which it would not after a restore");
        }
        if ((!vectors.is_null() && !isCurrent(*vectors->getMap())) ||
            (!matrix.is_null() && !isCurrent(*matrix->getRowMap()))) {
          throw InvalidInput(
              subject + "is not on the Context's communicator. After a failure, call restore()");
        }
      }
    });
  }

  BlockId firstPositionIn(int map) const {
    return commit_.version.maps[map].layout.starts[job_.rank()];
  }

  int find(const Map& map) const {
    for (std::size_t i = 0; i < maps_.size(); ++i) {
      if (onAllRanks(comm_, sameOnThisRank(*maps_[i], map))) return static_cast<int>(i);
    }
    return -1;
  }

  int indexOf(const Teuchos::RCP<const Map>& map) {
    if (const int known = find(*map); known >= 0) return known;
    const BlockId rows = localRows(*map);
    const bool replicated = !map->isDistributed() && map->isContiguous() && job_.size() > 1;
    commit_.version.maps.push_back(
        {{job_.members(), BlockPartition::ofSizes(gatherOnAll(comm_, rows)).starts},
         map->getIndexBase(),
         onAllRanks(comm_, replicated)});
    commit_.parts.push_back({entryOfMap(maps_.size()), rows, digestOf(*map),
                             [map](BlockId first) { return packRowInfo(*map, nullptr, first); },
                             firstPositionIn(static_cast<int>(maps_.size()))});
    maps_.push_back(map);
    return static_cast<int>(maps_.size()) - 1;
  }

  void addVectors(const std::string& entry, const Variable::Vectors& vectors, KeptObject& object) {
    const int rows = localRows(*vectors->getMap());
    const auto copy =
        std::make_shared<OwnedColumns>(rows, static_cast<int>(vectors->getNumVectors()));
    copyIn(*vectors, **copy);
    object.maps = {indexOf(vectors->getMap())};
    commit_.parts.push_back(
        {entry, static_cast<BlockId>(rows), digestOf(**copy),
         [copy, rows](BlockId first) { return packVectors(**copy, rows, first); },
         firstPositionIn(object.maps[0])});
    const bool likeX =
        x_ != nullptr && onAllRanks(comm_, sameOnThisRank(*x_->getMap(), *vectors->getMap()));
    for (std::size_t column = 0; column < vectors->getNumVectors(); ++column) {
      long long ofX = -1;
      for (std::size_t c = 0; likeX && rows > 0 && c < x_->getNumVectors(); ++c) {
        if (memoryOf(*x_, c) == memoryOf(*vectors, column)) ofX = static_cast<long long>(c);
      }
      object.columnOfX.push_back(static_cast<int>(likeX ? maxOverRanks(comm_, ofX) : -1));
    }
  }

  void addMatrix(const std::string& entry, const Variable::Matrix& matrix, KeptObject& object) {
    if (!matrix->getRowMap()->isOneToOne())
      throw InvalidInput("ESR: the kept \"" + object.name + "\" needs a one-to-one row map");
    object.maps = {indexOf(matrix->getRowMap()), indexOf(matrix->getDomainMap()),
                   indexOf(matrix->getRangeMap())};
    commit_.parts.push_back({entry, static_cast<BlockId>(localRows(*matrix->getRowMap())),
                             digestOf(*matrix),
                             [matrix](BlockId first) { return packMatrix(*matrix, first); },
                             firstPositionIn(object.maps[0])});
  }

  const Job& job_;
  MPI_Comm comm_;
  const MultiVector* x_;
  std::vector<Teuchos::RCP<const Map>> maps_;
  Commit commit_;
};

}  // namespace

Commit describe(const Job& job, const std::vector<Variable>& variables, const MultiVector* x) {
  return Describer(job, x).run(variables);
}

}  // namespace ESR
