// A place is a line of one of a listing's files, as one number. In the main file it is the line itself.

const LINES_A_FILE = 1 << 24;

function placeAt(file, line) {
  return file * LINES_A_FILE + line;
}

function fileOf(place) {
  return Math.floor(place / LINES_A_FILE);
}

function lineOf(place) {
  return place % LINES_A_FILE;
}

function placeName(place, files) {
  return fileOf(place) ? `${files[fileOf(place)].name}:${lineOf(place)}` : `line ${place}`;
}

// What an instruction is charged to in one file: the innermost of its places there.
function placeIn(file, places) {
  return places.find((place) => fileOf(place) === file);
}
