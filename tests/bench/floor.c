/* The least that a listing can cost: two files and one link a device, with nothing parsed. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { PATH_SIZE = 512, VALUE_SIZE = 256 };

static ssize_t read_attribute(int folder, const char *device, const char *name)
{
    char path[PATH_SIZE];
    char value[VALUE_SIZE];
    snprintf(path, sizeof path, "%s/%s", device, name);
    const int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const ssize_t length = read(file, value, sizeof value);
    close(file);
    return length;
}

static ssize_t read_driver(int folder, const char *device)
{
    char path[PATH_SIZE];
    char target[VALUE_SIZE];
    snprintf(path, sizeof path, "%s/driver", device);
    const ssize_t length = readlinkat(folder, path, target, sizeof target);
    return length < 0 ? 0 : length;
}

int main(int count, char **arguments)
{
    DIR *devices = count == 2 ? opendir(arguments[1]) : NULL;
    if (!devices) {
        fputs("usage: floor ROOT/sys/bus/pci/devices\n", stderr);
        return 2;
    }
    const int folder = dirfd(devices);
    ssize_t bytes = 0;
    for (const struct dirent *entry = readdir(devices); entry; entry = readdir(devices)) {
        if (entry->d_name[0] == '.')
            continue;
        bytes += read_attribute(folder, entry->d_name, "modalias");
        bytes += read_attribute(folder, entry->d_name, "revision");
        bytes += read_driver(folder, entry->d_name);
    }
    closedir(devices);
    printf("%zd bytes\n", bytes);
    return 0;
}
