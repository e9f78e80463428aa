// A variable that the application has registered.
#pragma once

#include <variant>

#include "ESR_Context.hpp"

namespace ESR {

struct Variable {
  using Vectors = Teuchos::RCP<MultiVector>;
  using Vector = Teuchos::RCP<Tpetra::Vector<Scalar>>;
  using Matrix = Teuchos::RCP<CrsMatrix>;
  using Handle = std::variant<Vectors*, Vector*, Matrix*, Context::ByteAccess>;

  std::string name;
  Handle handle;

  int kind() const { return static_cast<int>(handle.index()); }

  // Each is null for another kind.
  Vectors vectors() const {
    if (const auto* one = std::get_if<Vector*>(&handle)) return **one;
    const auto* several = std::get_if<Vectors*>(&handle);
    return several != nullptr ? **several : Teuchos::null;
  }
  Matrix matrix() const {
    const auto* matrix = std::get_if<Matrix*>(&handle);
    return matrix != nullptr ? **matrix : Teuchos::null;
  }
  const Context::ByteAccess* bytes() const { return std::get_if<Context::ByteAccess>(&handle); }
};

}  // namespace ESR
