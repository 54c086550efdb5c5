subdir('callpath')
