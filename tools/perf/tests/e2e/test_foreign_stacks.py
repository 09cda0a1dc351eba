# SPDX-License-Identifier: GPL-2.0-only
"""Recordings from other architectures and other kernels, which the tests write themselves."""

import os

from harness import workload
from stacks import StackTest, names, symbols_of
from synthetic_stacks import BASE, KERNEL, SP, USER, mapping, sample, words, write_recording

VDSO = BASE + (1 << 24)
LIVE_UNWOUND = 1 << 11


class Foreign(StackTest):
    """The linker gives these files equal offsets and addresses."""

    def load(self, source, target, base=BASE):
        self.arch, self.base = target, base
        self.program = workload(source, f"--target={target}-linux-gnu", "-fuse-ld=lld", "-shared",
                                "-nostdlib", "-Wl,-Bsymbolic,-z,separate-loadable-segments",
                                compiler="clang")
        self.at = {name: base + value for name, value in symbols_of(self, self.program).items()}

    def replay(self, one, dwarf):
        write_recording(self.dir / "perf.data", self.arch,
                        [mapping(USER, self.base, 1 << 20, 0, self.program),
                         mapping(USER, VDSO, 1 << 16, 0, "[vdso]"), one], dwarf)
        stack, = self.stacks()
        return " ".join(names(stack))

    def unwind(self, ip, registers, stack):
        """@stack gives words by their distance from the stack pointer."""
        copy = words(*(stack.get(at, 0) for at in range(0, max(stack) + 8, 8)))
        return self.replay(sample(USER, ip, registers={32: ip, **registers}, stack=copy), True)

    def follow(self, *labels, registers=None):
        chain = [self.at[label] for label in labels]
        return self.replay(sample(USER, chain[0], chain, registers), False)

    def unwind_without_vdso(self, registers, stack):
        """A leaf is a signal handler, and returns to a vdso that we do not have."""
        link = 30 if self.arch == "aarch64" else 36
        return self.unwind(self.at["in_leaf"], {**registers, link: VDSO + 0x400}, stack)

    def stub(self):
        listing = self.command("readelf", "-SW", self.program).stdout.split()
        return self.base + int(listing[listing.index(".plt") + 2], 16)


class Arm64(Foreign):
    WHOLE = "framed untabled signer _start"

    def setUp(self):
        super().setUp()
        self.load("foreign_arm64.S", "aarch64")

    def frames(self, start=0):
        """Those of framed and its callers. The last return address is signed."""
        return {start: SP + start + 32, start + 8: self.at["in_untabled"],
                start + 32: SP + start + 96, start + 40: self.at["in_signer"],
                start + 96: 0, start + 104: self.at["in_start"] | 0x5a << 48}

    def test_leaf_and_pointer_authentication(self):
        registers = {29: SP, 30: self.at["in_framed"], 31: SP}
        self.assertEqual(self.unwind(self.at["in_leaf"], registers, self.frames()),
                         f"leaf {self.WHOLE}")

    def test_signatures_reach_lower_where_addresses_are_narrower(self):
        self.load("foreign_arm64.S", "aarch64", base=0x5500000000)
        sp, signature = 0x7ff0000000, 0x5aa5 << 39
        signed = {label: self.at[label] | signature for label in ("in_framed", "in_untabled")}
        stack = {0: sp + 32, 8: signed["in_untabled"], 32: sp + 96, 40: self.at["in_signer"],
                 96: 0, 104: self.at["in_start"] | signature}
        registers = {29: sp, 30: signed["in_framed"], 31: sp}
        self.assertEqual(self.unwind(self.at["in_leaf"], registers, stack), f"leaf {self.WHOLE}")
        self.assertEqual(self.follow("in_leaf", "in_untabled", registers=registers),
                         "leaf framed untabled")

    def test_stale_link_register(self):
        registers = {29: SP, 30: self.at["in_framed"], 31: SP}
        self.assertEqual(self.unwind(self.at["in_framed"], registers, self.frames()), self.WHOLE)

    def test_plt_stub(self):
        registers = {29: SP, 30: self.at["in_framed"] + 4, 31: SP}
        self.assertEqual(self.unwind(self.stub() + 36, registers, self.frames()),
                         f"imported@plt {self.WHOLE}")

    def test_signal_frame(self):
        saved = {29: SP + 1024, 30: self.at["in_framed"], 31: SP + 1024, 32: self.at["leaf"]}
        stack = {**{312 + 8 * n: value for n, value in saved.items()}, **self.frames(1024)}
        self.assertEqual(self.unwind(self.at["in_leaf"], {30: self.at["sigreturn"], 31: SP}, stack),
                         f"leaf sigreturn leaf {self.WHOLE}")
        self.assertEqual(self.unwind_without_vdso({31: SP}, stack),
                         f"leaf [unknown] leaf {self.WHOLE}")

    def test_short_copy(self):
        stack = {at: value for at, value in self.frames().items() if at < 96}
        self.assertEqual(self.unwind(self.at["in_framed"], {29: SP, 31: SP}, stack),
                         "framed untabled signer [truncated]")

    def test_frame_pointer_chain_gains_the_caller_of_a_leaf(self):
        link = {30: self.at["in_framed"]}
        self.assertEqual(self.follow("in_leaf", "in_untabled", registers=link),
                         "leaf framed untabled")
        self.assertEqual(self.follow("in_framed", "in_untabled", registers=link), "framed untabled")


class Ppc64le(Foreign):
    def setUp(self):
        super().setUp()
        self.load("foreign_ppc64le.S", "powerpc64le")
        self.arch = "ppc64le"

    def test_leaf(self):
        registers = {1: SP, 36: self.at["in_framed"]}
        stack = {0: SP + 48, 64: self.at["in_start"]}
        self.assertEqual(self.unwind(self.at["in_leaf"], registers, stack), "leaf framed _start")

    def test_local_entry_point(self):
        registers = {1: SP, 36: self.at["in_start"]}
        self.assertEqual(self.unwind(self.at["at_local_entry"], registers, {0: 0}), "framed _start")

    def test_return_address_in_another_register(self):
        registers = {0: self.at["in_start"], 1: SP, 36: self.at["link_in_r0"]}
        self.assertEqual(self.unwind(self.at["link_in_r0"], registers, {0: 0}), "framed _start")

    def test_plt_stub(self):
        registers = {1: SP, 36: self.at["in_framed"] + 4}
        stack = {0: SP + 48, 64: self.at["in_start"]}
        self.assertEqual(self.unwind(self.at["__plt_imported"] + 4, registers, stack),
                         "imported@plt framed _start")

    def test_signal_frame_without_the_vdso(self):
        saved = {1: SP + 1024, 32: self.at["in_leaf"], 36: self.at["in_framed"]}
        stack = {360 + 8 * n: value for n, value in saved.items()}
        stack.update({1024: SP + 1072, 1088: self.at["in_start"]})
        self.assertEqual(self.unwind_without_vdso({1: SP}, stack),
                         "leaf [unknown] leaf framed _start")

    def test_callchain_unwound_while_recording_is_left_alone(self):
        chain = [self.at["in_framed"], self.at["in_framed"], self.at["in_start"]]
        self.assertEqual(self.replay(sample(USER, chain[0], chain, marks=LIVE_UNWOUND), False),
                         "framed framed _start")

    def test_callchain_loses_a_stale_link_register(self):
        self.assertEqual(self.follow("in_framed", "in_framed", "in_start"), "framed _start")
        self.assertEqual(self.follow("in_leaf", "in_framed", "in_start"), "leaf framed _start")

    def test_callchain_loses_the_zero_that_ends_it(self):
        self.at["nowhere"] = 0
        self.assertEqual(self.follow("in_leaf", "in_framed", "in_start", "nowhere"),
                         "leaf framed _start")

    def test_kernel_callchain_loses_its_bogus_entries(self):
        text = 0xc000000000000000
        first, second, trap = text + 0x180, text + 0x280, text + 0x380
        (self.dir / "list").write_text("".join(
            f"{text + 0x100 * i:x} T {name}\n"
            for i, name in enumerate(("_text", "first", "second", "do_page_fault", "_etext"))))
        for chain, expected in (((first, first + 8, second), "first second"),
                                ((first, second, 0, second), "first second second"),
                                ((first, first + 8, 0, second), "first first second"),
                                ((first, trap, 0, second - 0x80, second, first),
                                 "first do_page_fault second first")):
            records = [mapping(KERNEL, text, 1 << 25, text, "[kernel.kallsyms]_text"),
                       sample(KERNEL, first, chain)]
            write_recording(self.dir / "perf.data", self.arch, records)
            self.assertEqual(" ".join(names(self.stacks("--kallsyms", "list")[0])), expected)


class Kernels(StackTest):
    TEXT, MODULE = 0xffffffff9a000000, 0xffffffffc0100000
    ID = bytes.fromhex("0123456789abcdef")
    KALLSYMS = ("\ufeffffffffff9a000000 T _text\r\nffffffff9a000100 t first\r\n\r\n"
                "ffffffff9a000200 T second\r\nffffffff9a000300 T _etext\r\n"
                "ffffffffc0100000 t probe\t[my_driver]\r\n")

    def write(self, *chain, text=TEXT, module="/lib/modules/my-driver.ko", **options):
        records = [mapping(KERNEL, text, 1 << 25, text, "[kernel.kallsyms]_text"),
                   mapping(KERNEL, self.MODULE, 1 << 16, 0, module),
                   sample(KERNEL, chain[0], chain)]
        write_recording(self.dir / "perf.data", os.uname().machine, records, **options)

    def chain(self, *options, **more):
        return " ".join(names(self.stacks(*options, **more)[0]))

    def vmlinux(self):
        return workload("chain.c", "-O1", "-g", "-no-pie", f"-Wl,--build-id=0x{self.ID.hex()}",
                        "-Wl,--defsym=_text=_init")

    def test_copy_of_kallsyms(self):
        (self.dir / "list").write_text(self.KALLSYMS, encoding="utf-8")
        self.write(self.MODULE + 8, self.TEXT + 0x180, self.TEXT + 0x280, self.TEXT + 0x100000)
        self.assertEqual(self.chain("--kallsyms", "list"), "probe first second [unknown]")

    def test_copy_from_another_boot_is_moved_but_not_for_modules(self):
        (self.dir / "list").write_text(self.KALLSYMS, encoding="utf-8")
        moved = self.TEXT + (1 << 24)
        self.write(self.MODULE + 8, moved + 0x180, text=moved)
        self.assertEqual(self.chain("--kallsyms", "list"), "[unknown] first")
        self.assertIn("[my_driver] has no names", self.notes)

    def test_copy_without_addresses(self):
        (self.dir / "list").write_text("0000000000000000 T _text\n")
        self.write(self.TEXT)
        self.assertEqual(self.chain("--kallsyms", "list"), "[unknown]")
        self.assertIn("no addresses", self.notes)

    def test_kallsyms_in_perfs_cache(self):
        folder = self.dir / ".debug/.build-id/01/23456789abcdef"
        folder.mkdir(parents=True)
        (folder / "kallsyms").write_text(self.KALLSYMS, encoding="utf-8")
        self.write(self.TEXT + 0x180, build_ids=[(KERNEL, "[kernel.kallsyms]", self.ID)])
        self.assertEqual(self.chain(), "first")

    def test_another_kernel_never_gets_our_names(self):
        self.write(self.TEXT + 0x1000, release=os.uname().release,
                   build_ids=[(KERNEL, "[kernel.kallsyms]", self.ID)])
        self.assertEqual(self.chain(root=True), "[unknown]")
        self.assertIn("another kernel", self.notes)

    def test_this_kernel_in_another_boot(self):
        for root in (False, True):
            listed = self.command("grep", "-E", " (_text|schedule)$", "/proc/kallsyms", root=root)
            text, function = (int(line.split()[0], 16) for line in listed.stdout.splitlines())
            self.write(self.TEXT + function - text + 1, release=os.uname().release)
            self.assertEqual(self.chain(root=root), "schedule" if text else "[unknown]")
            self.assertEqual("hides addresses" in self.notes, not text)

    def test_vmlinux(self):
        at = symbols_of(self, self.vmlinux())
        ip = self.TEXT + at["middle"] - at["_text"]
        self.write(ip, build_ids=[(KERNEL, "[kernel.kallsyms]", self.ID)])
        self.assertEqual(self.chain("--vmlinux", self.vmlinux()), "middle")
        self.assertIn("chain.c:", self.faultline("report", "--stdio", "--sort", "srcline",
                                                 "--vmlinux", self.vmlinux()).stdout)
        self.write(ip, build_ids=[(KERNEL, "[kernel.kallsyms]", b"other")])
        self.assertEqual(self.chain("--vmlinux", self.vmlinux()), "[unknown]")
        self.assertIn("build ID", self.notes)

    def test_module_file(self):
        module = self.install(workload("chain.c", "-O1", "-c"), "driver.ko")
        self.write(self.MODULE + symbols_of(self, module)["middle"] + 1, module=module)
        self.assertEqual(self.chain(), "middle")

    def test_cached_vdso_whose_entry_is_a_jump(self):
        (self.dir / "vdso.c").write_text(
            "static __attribute__((noinline)) int work(int *p) { return *p * 77; }\n"
            "int entry(int *p) { return work(p); }\n")
        self.command("gcc", "-O2", "-fno-ipa-sra", "-shared", "-nostdlib", "vdso.c", "-o", "vdso",
                     f"-Wl,--build-id=0x{self.ID.hex()}")
        ip = BASE + symbols_of(self, "vdso")["work"] + 1
        write_recording(self.dir / "perf.data", "x86_64",
                        [mapping(USER, BASE, 1 << 16, 0, "[vdso]"), sample(USER, ip, [ip])],
                        build_ids=[(USER, "[vdso]", self.ID)])
        self.assertEqual(self.chain(), "[unknown]")
        self.command("install", "-sD", "vdso", ".cache/faultline/build-id/01/23456789abcdef")
        self.assertEqual(self.chain(), "entry")
