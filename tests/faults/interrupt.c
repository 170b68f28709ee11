/* Preloaded into memtend and its git: makes the nth change on disk fail, or kills them all there.
 * The count is shared through the file FAULT_CONTROL, and covers the paths below FAULT_ROOT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct { int count, target, error; } *control; /* no error means a kill */
static const char *root, *passed_over;

__attribute__((constructor)) static void start(void) {
    int file = syscall(SYS_openat, AT_FDCWD, getenv("FAULT_CONTROL"), O_RDWR);
    control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    root = getenv("FAULT_ROOT");
    passed_over = getenv("FAULT_PASS_OVER");
}

static int is_counted(int folder, const char *name) {
    char link[32] = "/proc/self/cwd", path[2 * PATH_MAX] = "";
    if (!control || !control->target) return 0;
    if (folder != AT_FDCWD) sprintf(link, "/proc/self/fd/%d", folder);
    if (name[0] != '/' && readlink(link, path, PATH_MAX) > 0) strcat(path, "/");
    strncat(path, name, PATH_MAX - 2);
    return !strncmp(path, root, strlen(root)) && !(*passed_over && strstr(path, passed_over));
}

/* A full disk stays full, for all that needs room. A killed write gets half way. */
static int fails(int folder, const char *name, int needs_room, const void *data, size_t size) {
    if (!is_counted(folder, name)) return 0;
    int point = __atomic_add_fetch(&control->count, 1, __ATOMIC_SEQ_CST);
    int is_full = control->error == ENOSPC && point > control->target && needs_room;
    if (point != control->target && !is_full) return 0;
    if (!control->error) {
        if (data) syscall(SYS_write, folder, data, size / 2);
        kill(0, SIGKILL);
    }
    errno = control->error;
    return 1;
}

#define WRAP(type, name, parameters, arguments, ...)                          \
    type name parameters {                                                    \
        type(*real) parameters = dlsym(RTLD_NEXT, #name);                     \
        return fails(__VA_ARGS__) ? -1 : real arguments;                      \
    }

#define WRAP_OPEN(name)                                                       \
    int name(const char *path, int flags, ...) {                              \
        va_list rest;                                                         \
        va_start(rest, flags);                                                \
        int mode = va_arg(rest, int), is_new = access(path, F_OK) != 0;       \
        va_end(rest);                                                         \
        int changes = (flags & O_TRUNC) || (is_new && (flags & O_CREAT));     \
        if (changes && fails(AT_FDCWD, path, 1, NULL, 0)) return -1;          \
        return syscall(SYS_openat, AT_FDCWD, path, flags, mode);              \
    }

typedef const char *text;
WRAP_OPEN(open)
WRAP_OPEN(open64)
WRAP(ssize_t, write, (int file, const void *data, size_t size), (file, data, size), file, "", 1, data, size)
WRAP(int, rename, (text from, text to), (from, to), AT_FDCWD, to, 0, NULL, 0)
WRAP(int, renameat, (int here, text from, int there, text to), (here, from, there, to), there, to, 0, NULL, 0)
WRAP(int, link, (text from, text to), (from, to), AT_FDCWD, to, 1, NULL, 0)
WRAP(int, unlink, (text path), (path), AT_FDCWD, path, 0, NULL, 0)
WRAP(int, unlinkat, (int folder, text path, int flags), (folder, path, flags), folder, path, 0, NULL, 0)
WRAP(int, mkdir, (text path, mode_t mode), (path, mode), AT_FDCWD, path, 1, NULL, 0)
WRAP(int, rmdir, (text path), (path), AT_FDCWD, path, 0, NULL, 0)
WRAP(int, truncate64, (text path, off64_t size), (path, size), AT_FDCWD, path, 0, NULL, 0)
