#include "DrawnTypes.hpp"
#include "View.hpp"
#include "support/Ranks.hpp"

namespace ESR::Test {
namespace {

// Where MPI_Pack takes each byte from.
std::vector<std::uint64_t> placesOf(MPI_Datatype type, int count) {
  std::vector<std::uint64_t> places(static_cast<std::size_t>(DrawnTypes::sizeOf(type)) * count);
  std::vector<unsigned char> memory(DrawnTypes::reachOf(type, count));
  std::vector<unsigned char> packed(places.size());
  for (unsigned shift = 0; memory.size() >> shift != 0; shift += 8) {
    for (std::size_t i = 0; i < memory.size(); ++i) memory[i] = i >> shift;
    int position = 0;
    MPI_Pack(memory.data(), count, type, packed.data(), packed.size(), &position, MPI_COMM_SELF);
    for (std::size_t i = 0; i < places.size(); ++i) places[i] |= std::uint64_t{packed[i]} << shift;
  }
  return places;
}

TEST(PlainDatatypes, AViewShowsTheBytesThatMpiPacks) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    DrawnTypes types(random);
    const std::array elements{MPI_BYTE, MPI_INT, MPI_DOUBLE_INT, MPI_SHORT_INT};
    const bool inOrder = seed % 3 != 0;
    MPI_Datatype type = types.draw(elements[seed % 4], static_cast<int>(random() % 4), inOrder);
    const std::vector<std::uint64_t> places = placesOf(type, 3);
    const Cache::View view(0, MPI_BYTE, type, "native");
    ASSERT_TRUE(view.isUnderstood()) << seed;
    const std::size_t first = random() % places.size();
    std::vector<std::uint64_t> shown(places.begin(), places.begin() + first);
    for (const Cache::Extent& extent : view.extentsOf(first, places.size() - first)) {
      for (std::uint64_t offset = extent.offset; offset < extent.end(); ++offset)
        shown.push_back(offset);
    }
    ASSERT_EQ(shown, places) << seed;
    const std::uint64_t size = random() % (places.back() + 1);
    if (!inOrder) continue;
    ASSERT_EQ(view.positionAtEnd(size),
              std::lower_bound(places.begin(), places.end(), size) - places.begin())
        << seed;
  }
}

}  // namespace
}  // namespace ESR::Test
