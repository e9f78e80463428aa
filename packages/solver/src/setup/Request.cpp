#include "solver/Request.hpp"

#include <numeric>
#include <utility>

#include "comm/Collectives.hpp"
#include "comm/Warning.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/OperatorProduct.hpp"
#include "linalg/PointMatrix.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

void validateOnThisRank(const Request& request) {
  const Operator& matrix = *request.equations.op;
  const auto entries = request.equations.matrix();
  const MultiVector& rhs = *request.equations.rhs;
  const MultiVector& guess = *request.initialGuess;
  if (!entries.is_null() && !entries->isFillComplete())
    throw InvalidInput("ESR: the matrix is not fill complete");
  if (!sameOnThisRank(*matrix.getDomainMap(), *matrix.getRangeMap())) {
    throw InvalidInput(
        "ESR: the solver needs a square matrix whose domain and range maps are the same");
  }
  const int rows = localRows(*matrix.getDomainMap());
  if (localRows(*rhs.getMap()) != rows || localRows(*guess.getMap()) != rows ||
      rhs.getNumVectors() != guess.getNumVectors()) {
    throw InvalidInput("ESR: X and B need the matrix's domain map, and as many columns each");
  }
  if (rows % request.settings.rowBlockSize != 0) {
    throw InvalidInput("ESR: a rank has " + std::to_string(rows) +
                       " rows, which is no multiple of Row Block Size = " +
                       std::to_string(request.settings.rowBlockSize));
  }
  if (request.settings.cycle.flexible && !request.preconditioner.left.is_null() &&
      request.preconditioner.right.is_null())
    throw InvalidInput("ESR: Flexible Gmres needs its preconditioner on the right, not the left");
  request.preconditioner.validate(request.equations, request.settings.rowBlockSize);
  if (!request.recoverySolver.isJacobi()) validate(request.recoverySolver);
}

// All that decides which messages a rank sends and expects.
Bytes shapeOf(const Request& request) {
  Settings settings = request.settings;
  std::size_t width = request.equations.rhs->getNumVectors();
  bool left = request.preconditioner.left.is_null();
  bool right = request.preconditioner.right.is_null();
  std::vector types{request.method->name, request.preconditioner.listed.type,
                    request.recoverySolver.type};
  Packer packer;
  // Nodes may keep their pools in different places.
  settings.nvram.directory.clear();
  bool matrixFree = request.equations.matrix().is_null();
  GeometryShape geometry = ESR_INSTANCE::shapeOf(request.preconditioner.geometry, 1);
  bool subclass = !request.problem.op.is_null();
  packer(settings, width, left, right, types, matrixFree, geometry, subclass);
  return packer.take();
}

}  // namespace

int rowBlockSizeFor(const Request& request) {
  const int size =
      std::lcm(request.settings.rowBlockSize, std::max(1, blockSizeOf(*request.equations.op)));
  return request.preconditioner.isGiven() ? std::lcm(size, request.preconditioner.rowsPerNode())
                                          : size;
}

void validate(const Request& request, MPI_Comm comm) {
  const Bytes shape = shapeOf(request);
  const bool sameAsFirst = broadcast(comm, 0, shape) == shape;
  failTogether(comm, [&] {
    if (!sameAsFirst) {
      throw InvalidInput(
          "ESR: the parameters, the preconditioners or the number of right-hand sides differ among "
          "the ranks");
    }
    validateOnThisRank(request);
  });
}

Request withOperatorsToUse(Request request, MPI_Comm comm) {
  Equations& equations = request.equations;
  const auto map = equations.op->getDomainMap();
  const auto width = static_cast<int>(equations.rhs->getNumVectors());
  const auto replaceIfOther = [&](auto& given, const auto& applied) {
    if (!given.is_null() && !applied.is_null() && !actAlike(*given, *applied, map, width, comm))
      given = applied;
  };
  const auto matrix = equations.matrix();
  replaceIfOther(equations.op, request.problem.op);
  replaceIfOther(request.preconditioner.left, request.problem.left);
  replaceIfOther(request.preconditioner.right, request.problem.right);

  // ESR's own product and its copies need each row on one rank.
  const bool shared =
      sizeOf(comm) > 1 && (!map->isDistributed() || (!matrix.is_null() && !map->isOneToOne()));
  equations.onlyApply = shared || (!matrix.is_null() && hasOwnApply(*matrix, comm));
  if (shared && std::exchange(request.settings.policy, PolicyKind::None) != PolicyKind::None) {
    warnOnce(rankIn(comm) == 0,
             "a solve whose map has rows on several ranks cannot recover from a failure");
  }
  const bool needsEntries =
      (!request.preconditioner.isGiven() && !request.preconditioner.listed.type.empty()) ||
      (request.settings.policy != PolicyKind::None &&
       !onAllRanks(comm, request.callbacks.matrixFree != nullptr));
  if (matrix.is_null() && !shared && needsEntries) {
    if (const auto copy = pointMatrixOf(*equations.op, comm); !copy.is_null()) equations.op = copy;
  }
  return request;
}

}  // namespace ESR::ESR_INSTANCE
