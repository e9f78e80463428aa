#pragma once

#include <Tpetra_CrsMatrix.hpp>
#include <Tpetra_MultiVector.hpp>
#include <complex>
#include <type_traits>

#include "ESR_Config.hpp"

namespace ESR {

// A name such as ESR::Callbacks is for these types. ESR::BasicCallbacks takes Tpetra's four
// template arguments.
using Scalar = double;
using Map = Tpetra::Map<>;
using LocalOrdinal = Map::local_ordinal_type;
using GlobalOrdinal = Map::global_ordinal_type;
using MultiVector = Tpetra::MultiVector<Scalar>;
using Operator = Tpetra::Operator<Scalar>;
using CrsMatrix = Tpetra::CrsMatrix<Scalar>;

/// True for double, and for float and std::complex<double> where Tpetra has them, each with
/// Tpetra's default ordinals and node.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
constexpr bool isCompiledFor =
    std::is_same_v<Tpetra::Map<LO, GO, NO>, Map> &&
    (std::is_same_v<SC, double> || (ESR_HAVE_FLOAT && std::is_same_v<SC, float>) ||
     (ESR_HAVE_COMPLEX && std::is_same_v<SC, std::complex<double>>));

namespace Details {

// The names for double are no aliases, so that an application's headers can declare them ahead.
template <class ForDouble, template <class, class, class, class> class ForOthers, class SC,
          class LO, class GO, class NO>
using Choose = std::conditional_t<std::is_same_v<Tpetra::Operator<SC, LO, GO, NO>, Operator>,
                                  ForDouble, ForOthers<SC, LO, GO, NO>>;

}  // namespace Details
}  // namespace ESR
