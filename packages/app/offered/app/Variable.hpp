// A variable that the application has registered, whatever its type.
#pragma once

#include "ESR_Blocks.hpp"
#include "ESR_Context.hpp"
#include "app/Version.hpp"
#include "linalg/Matrices.hpp"

namespace ESR::ESR_INSTANCE {

using OwnerChoice = BasicContext<Scalar>::OwnerChoice;

// What a variable has on this rank now.
struct Contents {
  std::vector<Teuchos::RCP<const Map>> maps = {};  // as in KeptObject
  Bytes value = {};                                // the same on all ranks
  std::string fault = {};                          // why it cannot be committed
  Teuchos::RCP<const MultiVector> vectors = {};    // the memory that may be a solve's X
  std::uint64_t digest = 0;
  std::function<Blocks(BlockId first)> pack = {};  // a block for each row of the first map
};

// A committed object on the current communicator.
struct Loaded {
  const KeptObject& object;
  std::vector<Teuchos::RCP<const Map>> maps;
  std::vector<Blocks> blocks;
};

struct Restored {
  std::function<void()> assign;            // to the variable; does not communicate
  Teuchos::RCP<MultiVector> vectors = {};  // as in Contents
};

struct Variable {
  std::string name;
  Kind kind;
  std::function<Contents()> contents;
  std::function<Restored(const Loaded&)> restore;  // collective
  // The integers in some of its blocks, which are those of these rows. Empty if it has none.
  std::function<GlobalRows(const std::vector<Blocks>&, const std::vector<GlobalOrdinal>& rows)>
      references = {};
  int tiedTo = -1;  // the variable whose rows those are
  OwnerChoice chooseOwner = {};
};

// All refer to their argument.
Variable variableFor(Teuchos::RCP<MultiVector>& vectors);
Variable variableFor(Teuchos::RCP<Tpetra::Vector<Scalar>>& vector);
Variable variableFor(Teuchos::RCP<Tpetra::BlockMultiVector<Scalar>>& vectors);
Variable variableFor(Teuchos::RCP<Tpetra::BlockVector<Scalar>>& vector);
Variable variableFor(Teuchos::RCP<CrsMatrix>& matrix);
Variable variableFor(Teuchos::RCP<CrsGraph>& graph);
Variable variableFor(Teuchos::RCP<const CrsGraph>& graph);
Variable variableFor(Teuchos::RCP<Map>& map);
Variable variableFor(Teuchos::RCP<const Map>& map);
Variable variableFor(Details::ByteAccess access);
Variable variableFor(Details::RowAccess access);

}  // namespace ESR::ESR_INSTANCE
