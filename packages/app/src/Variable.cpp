#include "app/Variable.hpp"

#include <Tpetra_BlockVector.hpp>

#include "comm/Wire.hpp"
#include "linalg/Digest.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

using Teuchos::RCP;
using BlockVectors = Tpetra::BlockMultiVector<Scalar>;

// `describe` and `make` need not think of null. `make` gives the object and its vectors.
template <class T, class Describe, class Make>
Variable pointerVariable(Kind kind, RCP<T>& variable, Describe describe, Make make) {
  return {{},
          kind,
          [&variable, describe] { return variable.is_null() ? Contents() : describe(variable); },
          [&variable, make](const Loaded& loaded) -> Restored {
            if (loaded.maps.empty()) return {[&variable] { variable = Teuchos::null; }};
            const auto made = make(loaded);
            return {[&variable, object = made.first] { variable = object; }, made.second};
          }};
}

template <class T>
std::pair<RCP<T>, RCP<MultiVector>> alone(RCP<T> object) {
  return {std::move(object), Teuchos::null};
}

// A row of `map` stands for `points` rows of `vectors`.
Contents contentsOfScalars(const RCP<const MultiVector>& vectors, const RCP<const Map>& map,
                           int points) {
  const int rows = localRows(*map);
  const auto width = static_cast<int>(vectors->getNumVectors());
  auto copy = std::make_shared<OwnedColumns>(vectors->getLocalLength(), width);
  copyIn(*vectors, **copy);
  if (points > 1) {
    const auto byRows = std::make_shared<OwnedColumns>(rows, width * points);
    forEachRunOf(rows, width * points, [&](int c, int first, int end) {
      for (int row = first; row < end; ++row)
        (*byRows)(row, c) = (*copy)(row * points + c % points, c / points);
    });
    copy = byRows;
  }
  return {{map}, {}, {}, vectors, digestOf(**copy), [copy, rows](BlockId first) {
            return packVectors(**copy, rows, first);
          }};
}

void fillWithScalars(const Loaded& loaded, int points, MultiVector& vectors) {
  const int rows = localRows(*loaded.maps[0]);
  const auto width = static_cast<int>(vectors.getNumVectors());
  const OwnedColumns byRows(rows, width * points);
  unpackVectors(loaded.blocks, *byRows, 0);
  const OwnedColumns columns(vectors.getLocalLength(), width);
  forEachRunOf(rows, width * points, [&](int c, int first, int end) {
    for (int row = first; row < end; ++row)
      columns(row * points + c % points, c / points) = byRows(row, c);
  });
  copyOut(*columns, vectors);
}

Contents contentsOfVectors(const RCP<const MultiVector>& vectors) {
  return contentsOfScalars(vectors, vectors->getMap(), 1);
}

RCP<MultiVector> vectorsFrom(const Loaded& loaded) {
  auto vectors =
      Teuchos::rcp(new MultiVector(loaded.maps[0], loaded.object.columnOfX.size(), false));
  fillWithScalars(loaded, 1, *vectors);
  return vectors;
}

Contents contentsOfBlocks(const RCP<BlockVectors>& vectors) {
  Contents contents =
      contentsOfScalars(Teuchos::rcp(new MultiVector(vectors->getMultiVectorView())),
                        vectors->getMap(), vectors->getBlockSize());
  contents.value = pack(vectors->getBlockSize());
  return contents;
}

template <class T>
std::pair<RCP<T>, RCP<MultiVector>> filledBlocks(const Loaded& loaded, const RCP<T>& vectors) {
  const auto view = Teuchos::rcp(new MultiVector(vectors->getMultiVectorView()));
  fillWithScalars(loaded, vectors->getBlockSize(), *view);
  return {vectors, view};
}

// Of a matrix or a graph.
template <class T, class Pack>
Contents contentsOfSparse(const RCP<const T>& object, Pack packRows) {
  if (!object->isFillComplete()) return {{object->getRowMap()}, {}, "is not fill complete"};
  return {{object->getRowMap(), object->getDomainMap(), object->getRangeMap()},
          {},
          {},
          {},
          digestOf(*object),
          [object, packRows](BlockId first) { return packRows(*object, first); }};
}

template <class Graph>
Variable graphVariable(RCP<Graph>& graph) {
  Variable variable = pointerVariable(
      Kind::Graph, graph,
      [](const RCP<const CrsGraph>& object) { return contentsOfSparse(object, packGraph); },
      [](const Loaded& loaded) {
        return alone(graphOf(unpackGraph(loaded.blocks, globalRowsOf(*loaded.maps[0])),
                             loaded.maps[0], loaded.maps.at(1), loaded.maps.at(2)));
      });
  variable.references = unpackGraph;
  return variable;
}

template <class AnyMap>
Variable mapVariable(RCP<AnyMap>& map) {
  return pointerVariable(
      Kind::Map, map, [](const RCP<const Map>& object) { return Contents{{object}}; },
      [](const Loaded& loaded) { return alone(Teuchos::rcp_const_cast<Map>(loaded.maps[0])); });
}

struct RowShape {
  int width;
  int valueSize;
  int integers;
};

Contents contentsOfRows(const Details::RowAccess& access) {
  const auto rows = std::make_shared<Details::Rows>(access.read());
  if (rows->map.is_null()) return {{}, {}, rows->ends.empty() ? "" : "has lists, but no map"};
  Contents contents{{rows->map},
                    pack(RowShape{rows->width, access.valueSize, access.integers ? 1 : 0})};
  if (static_cast<int>(rows->ends.size()) != localRows(*rows->map))
    contents.fault = "needs one list for each of the rank's elements of its map";
  contents.digest = PoolFormat::checksumOf({spanOf(pack(rows->ends)), spanOf(rows->bytes)});
  contents.pack = [rows, rowSize = std::size_t{1} * rows->width * access.valueSize](BlockId first) {
    const BlockRange range{first, rows->ends.size()};
    const auto sizeOf = [&](BlockId id) {
      return rows->ends[id - first] - (id == first ? 0 : rows->ends[id - first - 1]);
    };
    Blocks blocks = rowSize > 0 ? Blocks(range, rowSize) : Blocks(range, sizeOf);
    std::copy(rows->bytes.begin(), rows->bytes.end(), blocks.data(first));
    return blocks;
  };
  return contents;
}

Details::Rows rowsFrom(const Loaded& loaded, const Details::RowAccess& access) {
  if (loaded.maps.empty()) return {};
  const auto shape = unpack<RowShape>(spanOf(loaded.object.value));
  if (shape.valueSize != access.valueSize || (shape.integers != 0) != access.integers)
    throw InvalidInput("ESR: the kept \"" + loaded.object.name + "\" was saved with another type");
  Details::Rows rows{loaded.maps[0], shape.width};
  forEachBlock(loaded.blocks, [&](ByteSpan block) { rows.append(block.data, block.size); });
  return rows;
}

template <class Integer>
GlobalRows integersIn(const std::vector<Blocks>& blocks,
                      const std::vector<GlobalOrdinal>& /*rows*/) {
  GlobalRows rows;
  forEachBlock(blocks, [&](ByteSpan block) {
    for (std::size_t at = 0; at < block.size; at += sizeof(Integer))
      rows.columns.push_back(static_cast<GlobalOrdinal>(loadUnaligned<Integer>(block.data + at)));
    rows.endRow();
  });
  return rows;
}

}  // namespace

Variable variableFor(RCP<MultiVector>& vectors) {
  return pointerVariable(Kind::Vectors, vectors, contentsOfVectors, [](const Loaded& loaded) {
    const RCP<MultiVector> made = vectorsFrom(loaded);
    return std::pair(made, made);
  });
}

Variable variableFor(RCP<Tpetra::Vector<Scalar>>& vector) {
  return pointerVariable(Kind::Vector, vector, contentsOfVectors, [](const Loaded& loaded) {
    const RCP<MultiVector> made = vectorsFrom(loaded);
    return std::pair(made->getVectorNonConst(0), made);
  });
}

Variable variableFor(RCP<BlockVectors>& vectors) {
  return pointerVariable(Kind::BlockVectors, vectors, contentsOfBlocks, [](const Loaded& loaded) {
    const auto size = unpack<int>(spanOf(loaded.object.value));
    const auto width = static_cast<int>(loaded.object.columnOfX.size());
    return filledBlocks(loaded, Teuchos::rcp(new BlockVectors(*loaded.maps[0], size, width)));
  });
}

Variable variableFor(RCP<Tpetra::BlockVector<Scalar>>& vector) {
  return pointerVariable(Kind::BlockVector, vector, contentsOfBlocks, [](const Loaded& loaded) {
    const auto size = unpack<int>(spanOf(loaded.object.value));
    return filledBlocks(loaded,
                        Teuchos::rcp(new Tpetra::BlockVector<Scalar>(*loaded.maps[0], size)));
  });
}

Variable variableFor(RCP<CrsMatrix>& matrix) {
  return pointerVariable(
      Kind::Matrix, matrix,
      [](const RCP<const CrsMatrix>& object) { return contentsOfSparse(object, packMatrix); },
      [](const Loaded& loaded) {
        GlobalRows rows;
        unpackMatrix(loaded.blocks, globalRowsOf(*loaded.maps[0]), rows);
        return alone(matrixOf(rows, loaded.maps[0], loaded.maps.at(1), loaded.maps.at(2)));
      });
}

Variable variableFor(RCP<CrsGraph>& graph) {
  return graphVariable(graph);
}

Variable variableFor(RCP<const CrsGraph>& graph) {
  return graphVariable(graph);
}

Variable variableFor(RCP<Map>& map) {
  return mapVariable(map);
}

Variable variableFor(RCP<const Map>& map) {
  return mapVariable(map);
}

Variable variableFor(Details::ByteAccess access) {
  const auto contents = [access] {
    const auto [data, size] = access(std::nullopt);
    return Contents{{}, Bytes(static_cast<std::byte*>(data), static_cast<std::byte*>(data) + size)};
  };
  return {{}, Kind::Bytes, contents, [access = std::move(access)](const Loaded& loaded) {
            return Restored{[access, value = loaded.object.value] {
              const auto [data, size] = access(value.size());
              std::copy_n(value.begin(), std::min(size, value.size()),
                          static_cast<std::byte*>(data));
            }};
          }};
}

Variable variableFor(Details::RowAccess access) {
  Variable variable{{}, Kind::Rows, [access] { return contentsOfRows(access); }, {}};
  if (access.integers && access.valueSize == sizeof(std::int32_t))
    variable.references = integersIn<std::int32_t>;
  if (access.integers && access.valueSize == sizeof(std::int64_t))
    variable.references = integersIn<std::int64_t>;
  variable.restore = [access = std::move(access)](const Loaded& loaded) {
    return Restored{[access, rows = rowsFrom(loaded, access)] { access.write(rows); }};
  };
  return variable;
}

}  // namespace ESR::ESR_INSTANCE
