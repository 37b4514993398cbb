// Reads every word. The write never happens, but the compiler cannot know that.
__kernel void evict(__global uint4* words) {
  const uint4 four = words[get_global_id(0)];
  if ((four.x | four.y | four.z | four.w) == 0) words[0] = (uint4)(1);
}
