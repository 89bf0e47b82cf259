"""The stored keys of a booth and its calibration. `stored_keys` has the rules."""

STORED_BOOTH_KEYS = {
    # The booth file
    "Booth": "version id name lamp settle_s camera wheels bands darks field white_tile geometry "
    "limits",
    "CameraSettings": "serial producer xml binning gain_db full_scale global_shutter",
    "WheelSettings": "family port baud unit slots empty_slot speed message_ids steps_per_turn "
    "offset_steps homing_mode",
    "Band": "centre_nm wheel slot",
    "DarkSettings": "method wheel slot",
    "FieldOfView": "white_strip black_trap dot_pitch_mm",
    "Area": "left top right bottom",
    "WhiteTile": "serial due reflectance",
    "Geometry": "specular uv",
    "Limits": "standardisation_hours green_tile_delta_e light_change band_mismatch",
    # Calibration records
    "Setup": "identity centres_nm linearity flare sphere_effect registration corner_shift_nm "
    "exposures_s board_reflectance green_responses strip_centres_px strip_blur_px floor findings "
    "white_levels flash noise",
    "BoothNoise": "light shift_px stretch",
    "Linearity": "square cube detail",
    "Flare": "veil halos tail ghosts ghost_shape",
    "GhostShape": "right down blur",
    "Registration": "warps mm_per_px residual_px blur_px strip_centres_px",
    "Standardisation": "identity full_scale darks white board_reflectance green taken_s "
    "taken_after",
    "Darks": "offset counts_per_s hot_pixels",
    "White": "bands strip trap sample_area",
    "WhiteBand": "exposure_s flat blocks block_noise strip_outline",
    "GreenCheck": "delta_e limit temperature_c",
    "Repeatability": "identity delta_e taken_after",
    "FailedCheck": "identity routine step finding casts_doubt model_id green marked_lots",
    "Training": "identity method held_out_delta_e cards verification imported_from taken_after",
    "MeasuredCard": "name swatch_names responses reflectance nominal",
    # A recording
    "RecordingIndex": "software simulated camera plan takes",
    "Take": "step frame_count passed finding",
    "CameraInfo": "vendor model serial shape full_scale gain black_level exposure_range_s "
    "software_trigger bits exposure_lag_frames",
    # An unfinished setup
    "JournalIndex": "plan entries",
    "JournalEntry": "stem body",
    "SetupPlan": "booth booth_in_file marked cards verification method",
    "Spectra": "records notes",
    "Outcome": "finding picture changed values taken_after",
    "Finding": "summary plot passed sighting casts_doubt",
    "Plot": "x_label y_label x series joined least_reach",
    "Sighting": "corners_px responses order rotation_deg masked_shares",
    "StepPicture": "srgb frame_shape",
    "CalibrationDraft": "previous_setup exposures_s identity light strip_blur_px darks "
    "darks_taken_s linearity board_blocks empty_blocks flare sphere_effect white "
    "board_reflectance registration green_near_axis corner_shift_nm cards verification "
    "repeatability green_responses green floor white_levels flash green_blocks noise",
}
