; A template: fill a block with one byte, in pieces.
define void @$name(ptr addrspace($to) %to, i8 %byte, i32 %length) alwaysinline {
entry:
  %first = insertelement <$step x i8> poison, i8 %byte, i32 0
  %bytes = shufflevector <$step x i8> %first, <$step x i8> poison, <$step x i32> zeroinitializer
  %value = bitcast <$step x i8> %bytes to $piece
  %empty = icmp eq i32 %length, 0
  br i1 %empty, label %done, label %loop
loop:
  %at = phi i32 [ 0, %entry ], [ %next, %loop ]
  %destination = getelementptr i8, ptr addrspace($to) %to, i32 %at
  store $piece %value, ptr addrspace($to) %destination, align $align
  %next = add nuw i32 %at, $step
  %more = icmp ult i32 %next, %length
  br i1 %more, label %loop, label %done
done:
  ret void
}
