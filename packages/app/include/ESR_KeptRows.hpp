// How Context::keep() reads and writes objects of any element type. Not for applications.
#pragma once

#include <cstring>
#include <functional>
#include <type_traits>

#include "ESR_Bytes.hpp"
#include "ESR_TpetraTypes.hpp"

namespace ESR::Details {

/// Some values for each element of a map, end to end.
struct Rows {
  Teuchos::RCP<const Map> map;  // null for no object
  int width = 0;                // 0 if it varies
  std::vector<std::size_t> ends = {};
  Bytes bytes = {};

  template <class T>
  void append(const T* values, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>, "ESR cannot keep this type");
    const auto* first = reinterpret_cast<const std::byte*>(values);
    bytes.insert(bytes.end(), first, first + count * sizeof(T));
    ends.push_back(bytes.size());
  }

  template <class T>
  void read(std::size_t row, std::vector<T>& values) const {
    const std::size_t first = row == 0 ? 0 : ends[row - 1];
    values.resize((ends[row] - first) / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), &bytes[first], ends[row] - first);
  }
};

struct RowAccess {
  int valueSize;
  bool integers;
  std::function<Rows()> read;
  std::function<void(const Rows&)> write;
};

/// For a Tpetra::MultiVector or Vector.
template <class Vectors>
RowAccess accessTo(Teuchos::RCP<Vectors>& variable) {
  using T = typename Vectors::scalar_type;
  const auto read = [&variable] {
    if (variable.is_null()) return Rows();
    Rows rows{variable->getMap(), static_cast<int>(variable->getNumVectors())};
    const auto columns = variable->get2dView();
    std::vector<T> values(rows.width);
    for (std::size_t row = 0; row < variable->getLocalLength(); ++row) {
      for (int c = 0; c < rows.width; ++c) values[c] = columns[c][row];
      rows.append(values.data(), values.size());
    }
    return rows;
  };
  const auto write = [&variable](const Rows& rows) {
    variable = Teuchos::null;
    if (rows.map.is_null()) return;
    // A Vector takes the width for whether to start with zeros.
    variable = Teuchos::rcp(new Vectors(rows.map, rows.width));
    const auto columns = variable->get2dViewNonConst();
    std::vector<T> values;
    for (std::size_t row = 0; row < rows.ends.size(); ++row) {
      rows.read(row, values);
      for (int c = 0; c < rows.width; ++c) columns[c][row] = values[c];
    }
  };
  return {sizeof(T), std::is_integral_v<T>, read, write};
}

template <class T>
RowAccess accessTo(Teuchos::RCP<const Map>& map, std::vector<std::vector<T>>& lists) {
  const auto read = [&] {
    Rows rows{map};
    for (const std::vector<T>& list : lists) rows.append(list.data(), list.size());
    return rows;
  };
  const auto write = [&](const Rows& rows) {
    map = rows.map;
    lists.resize(rows.ends.size());
    for (std::size_t row = 0; row < lists.size(); ++row) rows.read(row, lists[row]);
  };
  return {sizeof(T), std::is_integral_v<T>, read, write};
}

}  // namespace ESR::Details
