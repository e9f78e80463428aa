#include "ESR_PoolArrays.hpp"

#include <algorithm>
#include <filesystem>

#include "storage/MappedPool.hpp"

namespace ESR {
namespace {

using Sizes = std::map<std::string, std::size_t>;

Sizes checkedSizes(const std::vector<PoolArrays::Array>& arrays) {
  constexpr std::size_t largest = std::size_t{1} << 48U;
  Sizes sizes;
  for (const auto& [name, bytes] : arrays) {
    if (name.empty() || name.size() >= sizeof(PoolFormat::DirectoryEntry::name))
      throw InvalidInput("ESR: the name of an array needs 1 to 79 bytes: '" + name + "'");
    if (bytes > largest) throw InvalidInput("ESR: the array '" + name + "' is too large");
    if (!sizes.emplace(name, bytes).second)
      throw InvalidInput("ESR: two arrays are named '" + name + "'");
  }
  return sizes;
}

std::string listed(const Sizes& sizes) {
  std::string text;
  for (const auto& [name, bytes] : sizes)
    text += (text.empty() ? "'" : ", '") + name + "' of " + std::to_string(bytes) + " bytes";
  return text;
}

MappedPool reopen(const std::string& path, const Sizes& wanted) try {
  std::optional<MappedPool> pool = MappedPool::open(path, deadlineForLocks());
  if (!pool) throw std::runtime_error("a running process has it");
  if (pool->sizes() != wanted)
    throw std::runtime_error("it has " + listed(pool->sizes()) + ", not " + listed(wanted));
  return std::move(*pool);
} catch (const std::runtime_error& cause) {
  throw InvalidInput("ESR: cannot use " + path + ": " + cause.what());
}

MappedPool create(const std::string& folder, const std::string& runName, const Sizes& sizes) try {
  std::vector<MappedPool::Array> arrays;
  for (const auto& [name, bytes] : sizes) arrays.push_back({name, bytes});
  return MappedPool::create(folder, {}, {runName}, arrays);
} catch (const std::runtime_error& cause) {
  throw InvalidInput(std::string("ESR: ") + cause.what());
}

}  // namespace

struct PoolArrays::Impl {
  MappedPool pool;
  bool resumed;
};

PoolArrays::PoolArrays(const std::string& directory, const std::string& runName,
                       const std::vector<Array>& arrays) {
  if (directory.empty()) throw InvalidInput("ESR: the arrays need a directory");
  if (runName.find('/') != std::string::npos)
    throw InvalidInput("ESR: the run name '" + runName + "' may not have a slash");
  const Sizes sizes = checkedSizes(arrays);
  const auto folder = std::filesystem::absolute(directory) / ("arrays-" + runName);
  const std::string path = folder / PoolName().text();
  const bool exists = access(path.c_str(), F_OK) == 0;
  impl_ = std::make_unique<Impl>(
      Impl{exists ? reopen(path, sizes) : create(folder, runName, sizes), exists});
}

PoolArrays::~PoolArrays() = default;

bool PoolArrays::resumed() const {
  return impl_->resumed;
}

void* PoolArrays::memoryOf(const std::string& name) const {
  if (impl_->pool.sizes().count(name) == 0)
    throw InvalidInput("ESR: there is no array named '" + name + "'");
  return impl_->pool.array(name);
}

void PoolArrays::flush(const void* first, std::size_t bytes) {
  const auto holdsThem = [&](const Sizes::value_type& array) {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(first) -
                               reinterpret_cast<std::uintptr_t>(impl_->pool.array(array.first));
    return offset <= array.second && bytes <= array.second - offset;
  };
  const Sizes& sizes = impl_->pool.sizes();
  if (std::none_of(sizes.begin(), sizes.end(), holdsThem))
    throw InvalidInput("ESR: a flush needs bytes that are all in one array");
  try {
    impl_->pool.flush(first, bytes);
  } catch (const std::runtime_error& cause) {
    throw Error("ESR: cannot flush " + impl_->pool.path() + ": " + cause.what());
  }
}

void PoolArrays::discard() {
  const std::filesystem::path path = impl_->pool.path();
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
  std::filesystem::remove(path.parent_path(), ignored);
}

}  // namespace ESR
