"""The keys under which each class is stored, in a workspace, a booth file, a model or an archive.

A key never changes. When a field is renamed, its entry becomes `key=field`. Adding or dropping a
key needs a default, or a new version of the format with an upgrade.
"""

_PATCH = "name region reference mask area_share shape fine thin stray tint_left"
_WORKSHEET = "id created software simulated title customer operator remarks"

STORED_KEYS = {
    # Spectra and standards
    "Spectrum": "name reflectance conditions role standard tolerance simulated original tie",
    "Original": "checksum percent format role fields values grid_nm",
    "Conditions": "geometry specular uv aperture instrument date",
    "Tolerance": "formula limit evenness_limit warn_fraction viewings metamerism_limit "
    "metamerism_correction strength_method box_widths lamp_limits side_limits",
    "SideLimit": "quantity side limit",
    "Formula": "name lightness chroma",
    "Viewing": "illuminant observer spectrum",
    "Recipe": "kind count palette layout backing block_mm profile",
    "Palette": "centres_lab colours",
    # Results
    "Measurement": "id revises placement_of readings=placements created software simulated "
    "conditions source booth former_id "
    "batch setup_id standardisation_id model_id standard standard_id "
    "standard_revision customer operator lot lot_counted tolerance departure withheld override "
    "notes=remarks recipe coverage patches",
    "Departure": "by reason usual usual_verdict",
    "FieldCoverage": "step_px booth backing marks",
    "Placement": "id distance dropped",
    "Cause": "kind values",
    "PatchResult": f"{_PATCH} pixel_count responses variance reflectance lab flags judgement "
    "verdict spread uniformity evenness uncorrected doubt uncertainty",
    "Evenness": "usual odd box_px delta_e",
    "Doubt": "model basis profile scatter size level tint gloss mirrored gain shift_nm "
    "brightener neighbours booth",
    "BoothDoubt": "level stray verified_size offset gain tilt",
    "Tie": "reading model made",
    "NamedProfile": "name model made delta_e_before delta_e_after amounts swatches scatter "
    "specular settling",
    "KeptProfile": "identity profile",
    "Region": "shape points",
    "PixelMask": "top left height width bits",
    "Judgement": "lamps verdict metameric words sort_code strength_percent whiteness tint "
    "yellowness chance remedy sides",
    "LimitCheck": "quantity value limit share lamp",
    "LampJudgement": "viewing standard_lab batch_lab delta_e delta_l delta_a delta_b delta_c "
    "delta_h metamerism verdict uncertainty",
    "Uniformity": "block_mm mean percentile_95 largest left_to_centre right_to_centre "
    "left_to_right box_px blocks",
    # Worksheets
    "ShadeSort": f"{_WORKSHEET} standard_id reference formula viewing limit length_unit follows "
    "rolls left_out",
    "Roll": "name cuttings number length group shipped",
    "Cutting": "reflectance end side result",
    "LeftOut": "name why",
    "FastnessTest": f"{_WORKSHEET} method procedure conditions source setup_id "
    "standardisation_id model_id withheld pieces grades picture image_width",
    "Submit": f"{_WORKSHEET} results order style number",
    "FastnessMethod": "kind multifibre printed required_change required_staining",
    "LaidPiece": "role region by_operator",
    "Graded": "name scale untested tested areas rating grade required verdict",
    # Models
    "Model": "method predictor centres_nm coverage report held_out profile",
    "Scatter": "toe curves",
    "Profile": "amounts settling swatches scatter delta_e_before report",
    "Linear": "matrix offset curve",
    "Kernel": "shape scale anchors weights base",
    "Coverage": "gain shift darkest lightest patches widest_gap",
    "Report": "names delta_e suspects validation responsivities settings",
    "Suspect": "row fits_row",
    "ValidationCurve": "parameter values delta_e chosen",
}
