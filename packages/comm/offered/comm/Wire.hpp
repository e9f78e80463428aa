// Small records to and from bytes, for messages between ranks of one architecture.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "ESR_Bytes.hpp"

namespace ESR {

template <class T>
T loadUnaligned(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
std::byte* storeUnaligned(std::byte* to, const T& value) {
  std::memcpy(to, &value, sizeof(T));
  return to + sizeof(T);
}

// A record that is not trivially copyable ties its members in fields(), or overloads this.
template <class Walker, class T>
auto transfer(Walker& archive, T& record) -> decltype(void(record.fields())) {
  std::apply(archive, record.fields());
}

// Walks a value for Packer and Unpacker alike.
template <class Derived>
class Archive {
 public:
  template <class... Values>
  void operator()(Values&... values) {
    (visit(values), ...);
  }

 private:
  Derived& self() { return static_cast<Derived&>(*this); }

  template <class T>
  void visit(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      self().raw(&value, sizeof(T));
    } else {
      transfer(self(), value);
    }
  }

  template <class Sequence>
  void visitSequence(Sequence& values) {
    using Element = typename Sequence::value_type;
    std::uint64_t count = values.size();
    visit(count);
    self().expectAtLeast(count);
    values.resize(count);
    if constexpr (std::is_trivially_copyable_v<Element>) {
      if (count > 0) self().raw(values.data(), count * sizeof(Element));
    } else {
      for (auto& value : values) visit(value);
    }
  }

  template <class T, class Allocator>
  void visit(std::vector<T, Allocator>& values) {
    visitSequence(values);
  }
  void visit(std::string& text) { visitSequence(text); }
};

class Packer : public Archive<Packer> {
 public:
  void raw(const void* data, std::size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    bytes_.insert(bytes_.end(), first, first + size);
  }
  void expectAtLeast(std::uint64_t /*size*/) {}
  static bool hasEnded() { return false; }
  Bytes take() { return std::move(bytes_); }

 private:
  Bytes bytes_;
};

class Unpacker : public Archive<Unpacker> {
 public:
  explicit Unpacker(ByteSpan bytes) : rest_(bytes) {}
  void raw(void* data, std::size_t size) {
    expectAtLeast(size);
    std::memcpy(data, rest_.data, size);
    rest_ = {rest_.data + size, rest_.size - size};
  }
  void expectAtLeast(std::uint64_t size) const {
    if (size > rest_.size) throw std::out_of_range("ESR: a record ends early");
  }
  bool hasEnded() const { return rest_.size == 0; }

 private:
  ByteSpan rest_;
};

template <class T>
Bytes pack(const T& value) {
  Packer packer;
  packer(const_cast<T&>(value));  // Packer only reads; one transfer() then serves both ways.
  return packer.take();
}

template <class T>
T unpack(ByteSpan bytes) {
  T value{};
  Unpacker{bytes}(value);
  return value;
}

}  // namespace ESR
