//! The names of the instructions that the interpreter does not run, for its refusals.

#[derive(Clone, Copy, Debug)]
pub(in crate::amd) enum Encoding {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vop3,
    Vop3p,
    Vopc,
    Ds,
    Flat,
    Mubuf,
}

impl Encoding {
    /// Each is `opcode:name`.
    fn refused(self) -> &'static str {
        match self {
            Self::Sop2 => "41:s_cbranch_g_fork 43:s_rfe_restore_b64",
            Self::Sopk => {
                "16:s_cbranch_i_fork 17:s_getreg_b32 18:s_setreg_b32 20:s_setreg_imm32_b32 \
                21:s_call_b64"
            }
            Self::Sop1 => {
                "6:s_wqm_b32 7:s_wqm_b64 31:s_rfe_b64 40:s_quadmask_b32 41:s_quadmask_b64 \
                46:s_cbranch_join 50:s_set_gpr_idx_idx 53:s_andn1_wrexec_b64 54:s_andn2_wrexec_b64 \
                55:s_bitreplicate_b64_b32"
            }
            Self::Sopc => "16:s_setvskip",
            Self::Sopp => {
                "11:s_setkill 13:s_sethalt 16:s_sendmsg 17:s_sendmsghalt 20:s_incperflevel \
                21:s_decperflevel 22:s_ttracedata 23:s_cbranch_cdbgsys 24:s_cbranch_cdbguser \
                25:s_cbranch_cdbgsys_or_user 26:s_cbranch_cdbgsys_and_user 27:s_endpgm_saved \
                29:s_set_gpr_idx_mode 30:s_endpgm_ordered_ps_done"
            }
            Self::Smem => {
                "5:s_scratch_load_dword 6:s_scratch_load_dwordx2 7:s_scratch_load_dwordx4 \
                8:s_buffer_load_dword 9:s_buffer_load_dwordx2 10:s_buffer_load_dwordx4 \
                11:s_buffer_load_dwordx8 12:s_buffer_load_dwordx16 16:s_store_dword \
                17:s_store_dwordx2 18:s_store_dwordx4 21:s_scratch_store_dword \
                22:s_scratch_store_dwordx2 23:s_scratch_store_dwordx4 24:s_buffer_store_dword \
                25:s_buffer_store_dwordx2 26:s_buffer_store_dwordx4 38:s_atc_probe \
                39:s_atc_probe_buffer 40:s_dcache_discard 41:s_dcache_discard_x2"
            }
            Self::Vop2 => {
                "35:v_mac_f16 36:v_madmk_f16 37:v_madak_f16 55:v_dot2c_f32_f16 60:v_pk_fmac_f16"
            }
            Self::Vop1 => {
                "14:v_cvt_off_f32_i4 53:v_clrexcp 55:v_screen_partition_4se_b32 75:v_exp_legacy_f32 \
                76:v_log_legacy_f32 77:v_cvt_norm_i16_f16 78:v_cvt_norm_u16_f16 79:v_sat_pk_u8_i16 \
                84:v_cvt_f32_fp8 85:v_cvt_f32_bf8 86:v_cvt_pk_f32_fp8 87:v_cvt_pk_f32_bf8"
            }
            Self::Vop3 => {
                "452:v_cubeid_f32 453:v_cubesc_f32 454:v_cubetc_f32 455:v_cubema_f32 461:v_lerp_u8 \
                474:v_sad_hi_u8 477:v_cvt_pk_u8_f32 484:v_msad_u8 485:v_qsad_pk_u16_u8 \
                486:v_mqsad_pk_u16_u8 487:v_mqsad_u32_u8 490:v_mad_legacy_f16 \
                496:v_cvt_pkaccum_u8_f32 515:v_mad_f16 658:v_trig_preop_f64 660:v_cvt_pknorm_i16_f32 \
                661:v_cvt_pknorm_u16_f32 665:v_cvt_pknorm_i16_f16 666:v_cvt_pknorm_u16_f16 \
                673:v_mul_legacy_f32 674:v_cvt_pk_fp8_f32 675:v_cvt_pk_bf8_f32 676:v_cvt_sr_fp8_f32 \
                677:v_cvt_sr_bf8_f32"
            }
            Self::Vop3p => {
                "35:v_dot2_f32_f16 62:v_mfma_f32_16x16x8_xf32 63:v_mfma_f32_32x32x4_xf32 \
                64:v_mfma_f32_32x32x1_2b_f32 65:v_mfma_f32_16x16x1_4b_f32 \
                66:v_mfma_f32_4x4x1_16b_f32 68:v_mfma_f32_32x32x2_f32 69:v_mfma_f32_16x16x4_f32 \
                72:v_mfma_f32_32x32x4_2b_f16 73:v_mfma_f32_16x16x4_4b_f16 \
                74:v_mfma_f32_4x4x4_16b_f16 76:v_mfma_f32_32x32x8_f16 77:v_mfma_f32_16x16x16_f16 \
                80:v_mfma_i32_32x32x4_2b_i8 81:v_mfma_i32_16x16x4_4b_i8 82:v_mfma_i32_4x4x4_16b_i8 \
                86:v_mfma_i32_32x32x16_i8 87:v_mfma_i32_16x16x32_i8 93:v_mfma_f32_32x32x4_2b_bf16 \
                94:v_mfma_f32_16x16x4_4b_bf16 95:v_mfma_f32_4x4x4_16b_bf16 \
                96:v_mfma_f32_32x32x8_bf16 97:v_mfma_f32_16x16x16_bf16 98:v_smfmac_f32_16x16x32_f16 \
                100:v_smfmac_f32_32x32x16_f16 102:v_smfmac_f32_16x16x32_bf16 \
                104:v_smfmac_f32_32x32x16_bf16 106:v_smfmac_i32_16x16x64_i8 \
                108:v_smfmac_i32_32x32x32_i8 110:v_mfma_f64_16x16x4_f64 111:v_mfma_f64_4x4x4_4b_f64 \
                112:v_mfma_f32_16x16x32_bf8_bf8 113:v_mfma_f32_16x16x32_bf8_fp8 \
                114:v_mfma_f32_16x16x32_fp8_bf8 115:v_mfma_f32_16x16x32_fp8_fp8 \
                116:v_mfma_f32_32x32x16_bf8_bf8 117:v_mfma_f32_32x32x16_bf8_fp8 \
                118:v_mfma_f32_32x32x16_fp8_bf8 119:v_mfma_f32_32x32x16_fp8_fp8 \
                120:v_smfmac_f32_16x16x64_bf8_bf8 121:v_smfmac_f32_16x16x64_bf8_fp8 \
                122:v_smfmac_f32_16x16x64_fp8_bf8 123:v_smfmac_f32_16x16x64_fp8_fp8 \
                124:v_smfmac_f32_32x32x32_bf8_bf8 125:v_smfmac_f32_32x32x32_bf8_fp8 \
                126:v_smfmac_f32_32x32x32_fp8_bf8 127:v_smfmac_f32_32x32x32_fp8_fp8"
            }
            Self::Ds => {
                "17:ds_cmpst_f32 20:ds_nop 29:ds_write_addtid_b32 46:ds_wrxchg2_rtn_b32 \
                47:ds_wrxchg2st64_rtn_b32 49:ds_cmpst_rtn_f32 52:ds_wrap_rtn_b32 81:ds_cmpst_f64 \
                86:ds_read_u8_d16 87:ds_read_u8_d16_hi 88:ds_read_i8_d16 89:ds_read_i8_d16_hi \
                90:ds_read_u16_d16 91:ds_read_u16_d16_hi 110:ds_wrxchg2_rtn_b64 \
                111:ds_wrxchg2st64_rtn_b64 113:ds_cmpst_rtn_f64 126:ds_condxchg32_rtn_b64 \
                182:ds_read_addtid_b32 189:ds_consume 190:ds_append"
            }
            Self::Flat => {
                "32:load_ubyte_d16 33:load_ubyte_d16_hi 34:load_sbyte_d16 35:load_sbyte_d16_hi \
                36:load_short_d16 37:load_short_d16_hi 38:load_lds_ubyte 39:load_lds_sbyte \
                40:load_lds_ushort 41:load_lds_sshort 42:load_lds_dword"
            }
            Self::Vopc | Self::Mubuf => "",
        }
    }
}

/// What to call an instruction that no table has.
pub(in crate::amd) fn name(encoding: Encoding, opcode: u32) -> String {
    let number = format!("{opcode}:");
    match (encoding.refused().split(' ').find_map(|entry| entry.strip_prefix(&number)), encoding) {
        (Some(name), Encoding::Flat) => format!("`global_{name}`, or its flat or scratch form"),
        (Some(name), _) => format!("`{name}`"),
        (None, Encoding::Mubuf) => format!("a `buffer_` access (opcode {opcode})"),
        (None, _) => format!("opcode {opcode} of {encoding:?}, which gfx942 does not have"),
    }
}
