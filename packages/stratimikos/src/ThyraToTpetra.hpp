// Any of Thyra's operators and vectors as Tpetra's.
#pragma once

#include <Thyra_LinearOpBase.hpp>
#include <Thyra_MultiVectorBase.hpp>

#include "ESR_TpetraTypes.hpp"

namespace ESR {

using ThyraOperator = Thyra::LinearOpBase<Scalar>;
using ThyraVectors = Thyra::MultiVectorBase<Scalar>;

// Collective. A Tpetra space's own map. For any other, one with each rank's part of every block,
// end to end. Throws InvalidInput for a space that does not say how it is distributed.
Teuchos::RCP<const Map> mapOf(const Thyra::VectorSpaceBase<Scalar>& space);

// `map` is that of their space.
Teuchos::RCP<MultiVector> copyToTpetra(const ThyraVectors& vectors,
                                       const Teuchos::RCP<const Map>& map);
void copyToThyra(const MultiVector& from, ThyraVectors& to);

// Collective. The Tpetra operator inside, or a copy of a matrix that is scaled or transposed, or
// else an operator that calls this one. Null gives null.
Teuchos::RCP<const Operator> toTpetra(const Teuchos::RCP<const ThyraOperator>& op,
                                      const Teuchos::RCP<const Map>& map);

}  // namespace ESR
