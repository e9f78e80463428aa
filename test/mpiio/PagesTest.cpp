#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "ESR_Errors.hpp"
#include "nodes/NodeMemory.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

TEST(PlainPages, FailEveryThreadOnceAProcessHasDiedInAWrite) {
  const Scratch scratch;
  Cache::NodeMemory memory(scratch.path + "/pages", true, 1, Cache::stripeSize);
  Cache::Pages& pages = memory.pages(0);
  ASSERT_TRUE(pages.reserve({0, 8}));
  const pid_t writer = fork();
  if (writer == 0) {
    std::signal(SIGSEGV, [](int /*signal*/) { std::raise(SIGKILL); });
    void* unreadable = mmap(nullptr, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages.write({{0, 8}, static_cast<std::byte*>(unreadable)}, 1);
    _exit(0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(writer, &status, 0), writer);
  ASSERT_EQ(WTERMSIG(status), SIGKILL);
  for (int thread = 0; thread < 3; ++thread)
    std::thread([&] { EXPECT_THROW(pages.reserve({0, 8}), ProcessFailure); }).join();
}

}  // namespace
}  // namespace ESR::Test
