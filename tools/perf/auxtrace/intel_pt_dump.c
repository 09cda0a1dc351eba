// SPDX-License-Identifier: GPL-2.0-only
#include "auxtrace/libipt.h"

#if HAVE_IPT

#define BYTES_PER_LINE 16

static void print_branch_bits(struct out *out, const struct pt_packet_tnt *tnt)
{
	out__string(out, "TNT ");
	for (int bit = tnt->bit_size; bit--;)
		out__char(out, tnt->payload >> bit & 1 ? 'T' : 'N');
	out__format(out, " (%u)", tnt->bit_size);
}

static void print_ip(struct out *out, const char *name, const struct pt_packet_ip *ip)
{
	if (ip->ipc == pt_ipc_suppressed)
		out__format(out, "%s no ip", name);
	else
		out__format(out, "%s 0x%llx", name, (u64)ip->ip);
}

/* libipt has no field for the interrupt flag, which is bit 2 of the second byte. */
static void print_mode(struct out *out, const struct pt_packet_mode *mode, const u8 *bytes)
{
	if (mode->leaf == pt_mol_tsx)
		out__format(out, "MODE.TSX TXAbort:%u InTX:%u", mode->bits.tsx.abrt,
			    mode->bits.tsx.intx);
	else
		out__format(out, "MODE.Exec IF:%u %u", bytes[1] >> 2 & 1,
			    mode->bits.exec.csl ? 64 :
			    mode->bits.exec.csd ? 32 :
						  16);
}

/* perf shows the payloads of these as they are stored, after the two bytes of their opcode. */
static u64 stored_payload(const struct pt_packet *packet, const u8 *bytes)
{
	u64 payload = 0;

	for (size_t i = min_u64(packet->size, 10); i > 2; i--)
		payload = payload << 8 | bytes[i - 1];
	return payload;
}

static void describe(struct out *out, const struct pt_packet *packet, const u8 *bytes)
{
	static const char *const names[] = {
		[ppt_pad] = "PAD",	   [ppt_psb] = "PSB",	[ppt_psbend] = "PSBEND",
		[ppt_stop] = "TraceSTOP",  [ppt_ovf] = "OVF",	[ppt_exstop] = "EXSTOP",
		[ppt_fup] = "FUP",	   [ppt_tip] = "TIP",	[ppt_tip_pge] = "TIP.PGE",
		[ppt_tip_pgd] = "TIP.PGD", [ppt_vmcs] = "VMCS", [ppt_cbr] = "CBR",
		[ppt_mwait] = "MWAIT",	   [ppt_pwre] = "PWRE", [ppt_pwrx] = "PWRX",
		[ppt_ptw] = "PTWRITE",
	};
	const char *name = packet->type < ARRAY_SIZE(names) ? names[packet->type] : NULL;

	switch (packet->type) {
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		print_ip(out, name, &packet->payload.ip);
		break;
	case ppt_tnt_8:
	case ppt_tnt_64:
		print_branch_bits(out, &packet->payload.tnt);
		break;
	case ppt_mode:
		print_mode(out, &packet->payload.mode, bytes);
		break;
	case ppt_pip:
		out__format(out, "PIP 0x%llx (NR=%u)", stored_payload(packet, bytes) >> 1,
			    packet->payload.pip.nr);
		break;
	case ppt_tsc:
		out__format(out, "TSC 0x%llx", (u64)packet->payload.tsc.tsc);
		break;
	case ppt_tma:
		out__format(out, "TMA CTC 0x%x FC 0x%x", packet->payload.tma.ctc,
			    packet->payload.tma.fc);
		break;
	case ppt_mtc:
		out__format(out, "MTC 0x%x", packet->payload.mtc.ctc);
		break;
	case ppt_cyc:
		out__format(out, "CYC 0x%llx", (u64)packet->payload.cyc.value);
		break;
	case ppt_mnt:
		out__format(out, "MNT 0x%llx", (u64)packet->payload.mnt.payload);
		break;
	default:
		out__string(out, name ?: "Unknown packet");
		if (packet->size > 2 && packet->type != ppt_psb)
			out__format(out, " 0x%llx", stored_payload(packet, bytes));
	}
}

static void print_start(struct out *out, const struct pt_config *config, u64 offset, size_t size)
{
	out__format(out, ".  %08llx: ", offset);
	for (size_t i = 0; i < size; i++) {
		out__char(out, ' ');
		out__hex(out, config->begin[offset + i], 2, '0');
	}
	out__repeat(out, ' ', 3 * (BYTES_PER_LINE - (long)size) + 1);
}

/* As in perf, a line takes the padding after its packet, up to eight bytes in all. */
void intel_pt__print_packets(struct out *out, const struct libipt *ipt,
			     const struct pt_config *config)
{
	struct pt_packet_decoder *decoder = ipt->pt_pkt_alloc_decoder(config);
	u64 total = config->end - config->begin;

	for (u64 offset = 0, size; decoder && offset < total && !out->failure; offset += size) {
		struct pt_packet packet;
		bool is_good = ipt->pt_pkt_sync_set(decoder, offset) >= 0 &&
			       ipt->pt_pkt_next(decoder, &packet, sizeof(packet)) > 0;

		size = is_good ? packet.size : 1;
		while (is_good && size < 8 && offset + size < total &&
		       !config->begin[offset + size])
			size++;
		print_start(out, config, offset, size);
		if (is_good)
			describe(out, &packet, config->begin + offset);
		else
			out__string(out, "Bad packet!");
		out__char(out, '\n');
	}
	ipt->pt_pkt_free_decoder(decoder);
}

#endif
