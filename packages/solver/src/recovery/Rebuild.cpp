#include "Steps.hpp"
#include "comm/Collectives.hpp"
#include "comm/Roster.hpp"
#include "comm/Warning.hpp"
#include "linalg/RowBlocks.hpp"
#include "linalg/Views.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

class Rebuilder {
 public:
  Rebuilder(const Job& job, const Request& request, const System* before,
            const Selection& selection)
      : job_(job), request_(request), system_(before), selection_(selection) {}

  Rebuilt run(Store& store, Store& index, const std::vector<BlockRange>& adopted) {
    std::vector<GlobalOrdinal> rows;
    if (system_ != nullptr) rows = globalRowsOf(*system_->map);
    for (const RowInfo& info : unpackRowInfo(index.load(rowIndexEntry, adopted))) {
      rows.push_back(info.row);
    }
    const auto map =
        makeMap(rows, selection_.history.rowSpan.indexBase, asTeuchos(job_.sharedComm()));

    StaticDataLoader loader(store, system_, selection_.layout, adopted, map);
    const bool fromCallback = selection_.staticData == StaticData::Callback;
    const bool matrixFree = selection_.history.matrixFree;
    const int width = selection_.scalars.width();
    const MatrixFreeSystem operators = matrixFree ? askForOperator(map) : MatrixFreeSystem();
    Equations equations =
        fromCallback ? askApplication(map) : Equations{operators.op, loader.rhs(width), matrixFree};
    if (equations.op.is_null()) equations.op = loader.matrix();

    std::optional<Preconditioner> preconditioner =
        loader.preconditioner(selection_.preconditioner, comm_);
    const bool kept = preconditioner.has_value();
    if (!kept && matrixFree) {
      if (operators.preconditioner.is_null())
        warnOnce(job_.rank() == 0,
                 "Callbacks::matrixFree gave no preconditioner, so the solve goes on without");
      preconditioner = Preconditioner::of(operators.preconditioner, map, comm_);
    } else if (!kept) {
      preconditioner = rebuildPreconditioner(loader, equations.matrix());
    }

    auto solve = std::make_unique<SolveState>(job_, request_, selection_.history, equations,
                                              std::move(*preconditioner));
    const SolveHistory& history = solve->history;
    if (fromCallback) multiplyRows(*solve->system.b, solve->system.rows(), history.magnification);
    if ((fromCallback || matrixFree) && !history.signature.matches(solve->signature())) {
      throw UnrecoverableFailure(
          matrixFree ? "ESR: Callbacks::matrixFree gave another operator than the solve began with"
                     : "ESR: Callbacks::system gave another A or b than the solve began with. "
                       "Static Data = Replicated would have kept them");
    }
    if (!history.preconditioner.given) solve->geometry = geometry_;
    solve->preconditionerLost = preconditionerLost_;
    return {std::move(solve), kept};
  }

 private:
  Preconditioner rebuildPreconditioner(StaticDataLoader& loader,
                                       const Teuchos::RCP<const CrsMatrix>& matrix) {
    const PreconditionerRecipe& recipe = selection_.history.preconditioner;
    const auto rowData = loader.preconditionerRowData(recipe.geometry.width());
    if (rowData) geometry_ = fromRows(**rowData, recipe.geometry, matrix->getRowMap());
    PreconditionerSource source = request_.preconditioner;
    source.geometry = geometry_;
    const auto op = source.rebuild(matrix, comm_, recipe, request_.callbacks);
    preconditionerLost_ = !op;
    if (!op && !selection_.history.settings.reenter) {
      warnOnce(job_.rank() == 0,
               "the preconditioner cannot be rebuilt after a failure, so the solve goes on with "
               "Jacobi. Callbacks::preconditioner would rebuild it");
    }
    Preconditioner rebuilt =
        Preconditioner::of(op ? *op : jacobiIfDefined(matrix, comm_), matrix->getRowMap(), comm_);
    rebuilt.rowData = rowData;
    return rebuilt;
  }

  MatrixFreeSystem askForOperator(const Teuchos::RCP<const Map>& map) const {
    if (!onAllRanks(comm_, request_.callbacks.matrixFree != nullptr)) {
      throw UnrecoverableFailure(
          "ESR: " + listRanks(job_.lost()) +
          " died. Callbacks::matrixFree, on all ranks, would have rebuilt the operator");
    }
    MatrixFreeSystem operators = request_.callbacks.matrixFree(map);
    if (!onAllRanks(comm_, !operators.op.is_null() &&
                               sameOnThisRank(*operators.op->getDomainMap(), *map))) {
      throw UnrecoverableFailure(
          "ESR: Callbacks::matrixFree must give an operator on the map that it is given");
    }
    return operators;
  }

  Equations askApplication(const Teuchos::RCP<const Map>& map) const {
    if (!onAllRanks(comm_, request_.callbacks.system != nullptr)) {
      throw UnrecoverableFailure("ESR: a drafted spare has no Callbacks::system");
    }
    const LinearSystem equations = request_.callbacks.system(map);
    const bool usable = !equations.matrix.is_null() && !equations.rhs.is_null() &&
                        equations.matrix->isFillComplete() && hasOneMap(*equations.matrix) &&
                        sameOnThisRank(*equations.matrix->getRowMap(), *map) &&
                        sameOnThisRank(*equations.rhs->getMap(), *map);
    if (!onAllRanks(comm_, usable)) {
      throw UnrecoverableFailure(
          "ESR: Callbacks::system must give a fill-complete matrix and right-hand sides, all on "
          "the map that it is given");
    }
    return {equations.matrix, equations.rhs};
  }

  const Job& job_;
  const Request& request_;
  const System* system_;
  const Selection& selection_;
  MPI_Comm comm_ = job_.libraryComm();
  Geometry geometry_;
  bool preconditionerLost_ = false;
};

}  // namespace

Rebuilt rebuildSolveState(const Job& job, Store& store, Store& index, const Request& request,
                          const System* before, const Selection& selection,
                          const std::vector<BlockRange>& adopted) {
  return Rebuilder(job, request, before, selection).run(store, index, adopted);
}

}  // namespace ESR::ESR_INSTANCE
