// The server words its advice for a caller of the API. These put it in terms of the page.

const reworded = (changes) => (text) =>
  changes.reduce((result, [from, to]) => result.replaceAll(from, to), text);

export const forControls = reworded([
  ["?extrapolate=true", "Extrapolate"],
  ["pass ?transfer=true", "press “Map it anyway”"],
  ["in the form field", "for the layer"],
  ["Set `model` to one that", "Choose a model that"],
  [/, in the field '[^']*', cannot be used/g, " cannot be used"],
  ["the field 'product' takes", "a product must be"],
  ["`wavelength`", "the wavelength"],
  ["?wavelength=", ""],
  ["pass ?spacing=", "run snowdepth map with --spacing "],
  [" Name the column of depths with `depth_column`.", ""],
  ["only 'validation'", "only its held-out RMSE"],
]);

/** A field has a choice of units, where a table's column would be renamed. */
export const forFields = reworded([
  [/give \w+, or name it \w+/g, "choose that unit beside the field"],
  ["rescale to", "choose that unit beside the field, or rescale to"],
  [/, and (that no columns are swapped|the column)/g, ""],
]);
