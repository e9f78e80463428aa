#include "app/Commit.hpp"

#include <set>

#include "comm/Collectives.hpp"
#include "comm/Hash.hpp"
#include "linalg/Digest.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "storage/BlockPartition.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

const void* memoryOf(const MultiVector& vectors, std::size_t column) {
  return vectors.getVector(column)->getLocalViewHost(Tpetra::Access::ReadOnly).data();
}

class Describer {
 public:
  Describer(const Job& job, const MultiVector* x) : job_(job), comm_(job.libraryComm()), x_(x) {}

  Commit run(const std::vector<Variable>& variables, const Teuchos::RCP<const Map>& mapOfX) {
    std::vector<Contents> contents;
    contents.reserve(variables.size());
    for (const Variable& variable : variables) contents.push_back(variable.contents());
    checkAlike(variables, contents);
    for (std::size_t i = 0; i < variables.size(); ++i) add(variables[i], contents[i]);
    // Even if nothing is kept on it, the other maps may follow its rows.
    if (!mapOfX.is_null() && !maps_.empty()) version_.mapOfX = indexOf(mapOfX);
    for (std::size_t i = 0; i < maps_.size(); ++i) findOwnedPart(static_cast<int>(i));
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (!contents[i].vectors.is_null()) findColumnsOfX(*contents[i].vectors, version_.objects[i]);
    }
    return {std::move(version_), std::move(parts_), marksOf(job_, digests_)};
  }

 private:
  void checkAlike(const std::vector<Variable>& variables,
                  const std::vector<Contents>& contents) const {
    std::vector<std::uint64_t> marks;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      const Contents& each = contents[i];
      const std::size_t width =
          each.vectors.is_null() ? (each.maps.empty() ? 0 : 1) : each.vectors->getNumVectors();
      marks.push_back(PoolFormat::checksumOf(
          {spanOf(pack(variables[i].name)), spanOf(each.value), PoolFormat::bytesOf(width)}));
    }
    const std::vector<std::uint64_t> first = broadcast(comm_, 0, marks);
    failTogether(comm_, [&] {
      if (first.size() != marks.size())
        throw InvalidInput("ESR: the ranks keep different variables");
      std::set<const void*> memory;
      for (std::size_t i = 0; i < marks.size(); ++i) {
        const std::string fault =
            marks[i] != first[i] ? "differs among the ranks" : faultOf(contents[i], memory);
        if (!fault.empty())
          throw InvalidInput("ESR: the kept \"" + variables[i].name + "\" " + fault);
      }
    });
  }

  std::string faultOf(const Contents& contents, std::set<const void*>& memory) const {
    if (!contents.fault.empty()) return contents.fault;
    const MultiVector* vectors = contents.vectors.get();
    for (std::size_t c = 0;
         vectors != nullptr && vectors->getLocalLength() > 0 && c < vectors->getNumVectors(); ++c) {
      if (!memory.insert(memoryOf(*vectors, c)).second)
        return "shares memory with another, which it would not after a restore";
    }
    if (!contents.maps.empty() && rawComm(*contents.maps[0]->getComm()) != job_.comm())
      return "is not on the Context's communicator. After a failure, call restore()";
    return {};
  }

  BlockId firstPositionIn(int map) const { return version_.maps[map].layout.starts[job_.rank()]; }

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
    version_.maps.push_back(
        {{job_.members(), BlockPartition::ofSizes(gatherOnAll(comm_, rows)).starts},
         map->getIndexBase(),
         onAllRanks(comm_, replicated)});
    parts_.push_back({entryOfMap(maps_.size()), rows, digests_.emplace_back(digestOf(*map)),
                      [map](BlockId first) { return packRowInfo(*map, nullptr, first); },
                      firstPositionIn(static_cast<int>(maps_.size()))});
    maps_.push_back(map);
    return static_cast<int>(maps_.size()) - 1;
  }

  void add(const Variable& variable, const Contents& contents) {
    if (contents.maps.size() > 1 && !contents.maps[0]->isOneToOne())
      throw InvalidInput("ESR: the kept \"" + variable.name + "\" needs a one-to-one row map");
    KeptObject object{variable.name, variable.kind, {}, {}, contents.value};
    for (const auto& map : contents.maps) object.maps.push_back(indexOf(map));
    if (object.hasRows()) {
      parts_.push_back({entryOfObject(version_.objects.size()),
                        static_cast<BlockId>(localRows(*contents.maps[0])), contents.digest,
                        contents.pack, firstPositionIn(object.maps[0])});
    }
    version_.objects.push_back(std::move(object));
  }

  // Whether each rank has its rows of `owned`, and beside them only copies of other ranks' rows.
  bool addsGhostsTo(const Map& map, const Map& owned) const {
    if (map.getGlobalNumElements() <= owned.getGlobalNumElements() ||
        map.getMinAllGlobalIndex() != owned.getMinAllGlobalIndex() ||
        map.getMaxAllGlobalIndex() != owned.getMaxAllGlobalIndex())
      return false;
    std::vector<GlobalOrdinal> ghosts = globalRowsOf(map);
    ghosts.erase(std::remove_if(ghosts.begin(), ghosts.end(),
                                [&](GlobalOrdinal id) { return owned.getLocalElement(id) >= 0; }),
                 ghosts.end());
    if (!onAllRanks(comm_, localRows(map) - static_cast<int>(ghosts.size()) == localRows(owned)) ||
        !owned.isOneToOne())
      return false;
    const std::vector<int> owners = ownersIn(owned, ghosts.data(), ghosts.size());
    return onAllRanks(comm_, std::count(owners.begin(), owners.end(), -1) == 0);
  }

  void findOwnedPart(int index) {
    const auto fits = [&](int other) {
      return other >= 0 && !version_.maps[index].replicated && !version_.maps[other].replicated &&
             addsGhostsTo(*maps_[index], *maps_[other]);
    };
    int part = fits(version_.mapOfX) ? version_.mapOfX : -1;
    for (int other = 0; part < 0 && other < static_cast<int>(maps_.size()); ++other) {
      if (other != version_.mapOfX && fits(other)) part = other;
    }
    version_.ownedPartOf.push_back(part);
    if (part < 0) return;
    const auto packIndices = [map = maps_[index], owned = maps_[part]](BlockId first) {
      Blocks blocks({first, static_cast<BlockId>(localRows(*owned))}, sizeof(StoredIndex));
      std::byte* next = blocks.data(first);
      for (const GlobalOrdinal row : globalRowsOf(*owned))
        next = storeUnaligned<StoredIndex>(next, map->getLocalElement(row));
      return blocks;
    };
    parts_.push_back({entryOfOwnedRows(index), static_cast<BlockId>(localRows(*maps_[part])),
                      scramble(digests_[index]) + digests_[part], packIndices,
                      firstPositionIn(part)});
  }

  // X may also be a view of the owned rows of a vector with ghosts.
  void findColumnsOfX(const MultiVector& vectors, KeptObject& object) const {
    const bool likeX =
        x_ != nullptr && (version_.ownedPartOf[object.maps[0]] == version_.mapOfX ||
                          onAllRanks(comm_, sameOnThisRank(*x_->getMap(), *vectors.getMap())));
    for (std::size_t column = 0; column < vectors.getNumVectors(); ++column) {
      long long ofX = -1;
      for (std::size_t c = 0; likeX && x_->getLocalLength() > 0 && c < x_->getNumVectors(); ++c) {
        if (memoryOf(*x_, c) == memoryOf(vectors, column)) ofX = static_cast<long long>(c);
      }
      object.columnOfX.push_back(static_cast<int>(likeX ? maxOverRanks(comm_, ofX) : -1));
    }
  }

  const Job& job_;
  MPI_Comm comm_;
  const MultiVector* x_;
  std::vector<Teuchos::RCP<const Map>> maps_;
  std::vector<std::uint64_t> digests_;  // of those
  Version version_;
  std::vector<EntryPart> parts_;
};

}  // namespace

Commit describe(const Job& job, const std::vector<Variable>& variables, const MultiVector* x,
                const Teuchos::RCP<const Map>& mapOfX) {
  return Describer(job, x).run(variables, mapOfX);
}

}  // namespace ESR::ESR_INSTANCE
